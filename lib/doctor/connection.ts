import { randomBytes } from 'node:crypto';
import { callerOf } from '../activity/log.ts';
import type { Place } from '../browsers/browser.ts';
import type { ProfileStatus } from '../browsers/status.ts';
import type { Settings } from '../config/settings.ts';
import { GuardSession } from '../link/guard-session.ts';
import { FOREIGN_BUILD, loadedBuild } from '../link/loaded-build.ts';
import { isCurrent, openCurrentLink, stepToReload } from '../link/upgrade.ts';
import type { Access } from '../policy/access.ts';
import { hasCode } from '../protocol/errors.ts';
import { type Diagnosis, error, errorFrom, FIX_STEP, warning } from './finding.ts';

/** Goes the way of a session, as far as attaching to a blank tab of its own. It makes no token and reloads nothing. */
export async function diagnoseConnection(
  settings: Settings,
  place: Place,
  status: ProfileStatus,
  { access, signal }: { access: Access; signal: AbortSignal },
): Promise<Diagnosis[]> {
  const name = JSON.stringify(place.profile.id);
  const connect = async () => (await openCurrentLink(settings, place, { signal })).leave();
  const step = stepToReload(settings, place.profile, status);
  const outdated = (report: typeof error) => {
    const remedy = step ?? `${FIX_STEP}, while no session runs in this profile.`;
    return [
      report(
        'extension_outdated',
        `${name} still runs another release of the extension.`,
        remedy,
        step ? undefined : connect,
      ),
    ];
  };

  if (!status.token) {
    const cause = `${name} has no token yet. The first session makes one.`;
    return [warning('token_missing', cause, FIX_STEP, connect)];
  }
  if (loadedBuild(settings, place.profile) === FOREIGN_BUILD && !step) return outdated(warning);
  try {
    return (await reachTab(settings, place, access, signal)) ? [] : outdated(warning);
  } catch (thrown) {
    signal.throwIfAborted();
    return hasCode(thrown, 'extension_outdated') ? outdated(error) : [errorFrom(thrown)];
  }
}

/** Gives whether the guard is of this release. */
async function reachTab(settings: Settings, place: Place, access: Access, signal: AbortSignal): Promise<boolean> {
  const guard = await GuardSession.start(settings, place, {
    signal,
    id: `doctor-${randomBytes(4).toString('hex')}`,
    caller: callerOf(settings.env),
    asItIs: true,
    access: { ...access, tabs: 'own' },
    fileArea: null,
    wantsTab: true,
    closeTabs: true,
  });
  try {
    await guard.link.request('tabs.attach', { tabId: await guard.openTab(signal) }, { signal });
    return isCurrent(guard.link);
  } finally {
    await guard.end();
  }
}
