import { BridgeError } from '../../protocol/errors.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { type CommandContext, defineCommand } from '../command.ts';
import { print, printJson, printTable } from '../print.ts';

export const sessionsList = defineCommand({
  name: 'sessions list',
  summary: 'Show the sessions that are running, and which of them need the person',
  positionals: {},
  flags: { json: { type: 'boolean', describe: 'Print JSON' } },
  underGrant: 'always',
  async run({ json }, context) {
    const sessions = (await visibleSessions(context)).map(
      ({ format: _format, processTag: _processTag, resumes: _resumes, ...session }) => session,
    );
    if (json) return printJson({ sessions });
    if (!sessions.length) return print('No session is running.');
    printTable(
      ['ID', 'STATE', 'COMMAND', 'GRANT', 'CALLER', 'PROFILE', 'ENDS', 'LAST ACTION', 'REASON'],
      sessions.map(({ id, state, command, grant, caller, profile, endsAt, lastAction, reason }) => [
        id,
        state,
        command,
        grant ?? '-',
        caller,
        profile,
        endsAt ? `${endsAt.slice(0, 19)}Z` : '-',
        lastAction?.tool ?? '-',
        reason?.slice(0, 100) ?? '',
      ]),
    );
  },
});

export const sessionsStop = defineCommand({
  name: 'sessions stop',
  summary: 'End a session at once, and refuse its grant until it is resumed',
  positionals: { id: { describe: 'As sessions list shows it', optional: true } },
  flags: { all: { type: 'boolean', describe: 'Stop every session' } },
  underGrant: 'never',
  async run({ id, all }, context) {
    const seeIds = 'See the ids with: browser-bridge sessions list';
    if (Boolean(id) === Boolean(all)) throw new BridgeError('bad_usage', "Give a session's id, or --all.", seeIds);
    const chosen = (await visibleSessions(context)).filter((session) => all || session.id === id);
    if (id && !chosen.length) {
      throw new BridgeError('not_found', `There is no session ${JSON.stringify(id.slice(0, 100))}.`, seeIds);
    }
    const running = chosen.filter(({ state }) => state !== 'stopped');
    await (await import('../../sessions/stop.ts')).stopSessions(context.settings, running, context.signal);

    if (!running.length) print(all ? 'No session is running.' : `Session ${id} had ended already.`);
    for (const session of running) print(`Stopped session ${session.id}.`);
    for (const grant of new Set(running.flatMap((session) => session.grant ?? []))) {
      print(
        `The grant "${grant}" is refused until Resume in the popup, or: browser-bridge grant set ${grant} --resume`,
      );
    }
  },
});

/** A caller with a grant knows of that grant's sessions only, and not of a revoked one's of the same name. */
async function visibleSessions({ settings, grant }: CommandContext): Promise<SessionRecord[]> {
  const { listSessions } = await import('../../sessions/records.ts');
  if (grant === null) return listSessions(settings);
  const { createdAt } = (await import('../../grants/store.ts')).readGrant(settings, grant);
  return listSessions(settings).filter((session) => session.grant === grant && session.startedAt >= createdAt);
}
