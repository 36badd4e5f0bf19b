import { expect, test } from 'vitest';
import { findPlace } from '../../lib/browsers/find.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import { openAccess } from '../../lib/grants/live-access.ts';
import { GuardSession } from '../../lib/link/guard-session.ts';
import { useDesk } from '../support/desk.js';

const desk = useDesk();

test('a profile takes 16 sessions, refuses another, and takes it once one has ended', async () => {
  const settings = loadSettings(desk.home.env);
  const place = await findPlace(settings, 'Default', '-');
  const options = {
    access: openAccess(settings, null).current(),
    signal: AbortSignal.timeout(80_000),
    caller: 'local',
    fileArea: desk.home.path,
    wantsTab: false,
    closeTabs: true,
  };
  const sessions = [];
  try {
    while (sessions.length < 16)
      sessions.push(await GuardSession.start(settings, place, { ...options, id: `s${sessions.length}` }));
    const agent = await desk.agent();
    expect((await agent.try('snapshot')).text).toMatch(/limit_exceeded.*16 sessions/);
    await sessions.pop().end();
    expect(await agent.call('snapshot')).toContain('about:blank');
  } finally {
    await Promise.all(sessions.map((session) => session.end()));
  }
});
