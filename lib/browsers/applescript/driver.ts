import { join } from 'node:path';
import { oneAtATime } from '../../async/waiting.ts';
import type { Settings } from '../../config/settings.ts';
import { type BridgeError, hasCode } from '../../protocol/errors.ts';
import { withLock } from '../../system/lock.ts';
import type { Browser, Place, Profile, ReportProblem } from '../browser.ts';
import type { Installation } from '../installation.ts';
import { notRunning, startStep } from '../refusals.ts';
import { isApplicationRunning, recordedConsent, tell } from './consent.ts';
import { CONSENT_STEP } from './run.ts';

/** Longer than another process's scripts may take. */
const TURN_MS = 45_000;

/** What differs between the browsers that only AppleScript can reach. */
export interface Dialect {
  opensEveryTab: boolean;
  profiles(installation: Installation, browser: Browser, report?: ReportProblem): Profile[];
  /** Why no script could reach this profile, if none can. */
  unreachable(profile: Profile): Promise<BridgeError | null>;
  /** The commands that open the tab, inside a tell block for the application. */
  openScript(place: Place, url: string, background: boolean): string;
  /** The error for when that script does not find the place. */
  noPlace(place: Place): BridgeError;
}

export function appleScriptDriver(settings: Settings, installation: Installation, dialect: Dialect): Browser {
  const { name, label } = installation;
  // A second script that began meanwhile would take the first one's tab for the person's, and return them to it.
  const inTurn = oneAtATime();
  // Each session is a process of its own, so they take turns too.
  const lock = join(settings.stateDir, 'locks', `script-${name}`);
  let asking: Promise<boolean> | undefined;

  /** A tell block would launch the application, so each one comes after this. */
  async function requireRunning(signal: AbortSignal): Promise<void> {
    if (!(await isApplicationRunning(browser, signal))) throw notRunning(label);
  }

  const browser: Browser = {
    name,
    label,
    opensEveryTab: dialect.opensEveryTab,
    profiles: async (report) => dialect.profiles(installation, browser, report),
    isHeadless: async () => false,

    isRunning() {
      // All profiles share one process, so those who ask together share one answer.
      asking ??= isApplicationRunning(browser)
        .catch((error: unknown) => (hasCode(error, 'browser_not_running') ? false : Promise.reject(error)))
        .finally(() => {
          asking = undefined;
        });
      return asking;
    },

    async inspect(profile) {
      const running = await browser.isRunning(profile);
      const consent = recordedConsent(settings, browser);
      const consentStep = consent === 'granted' ? null : `Give consent to control ${label}. ${CONSENT_STEP}`;
      const obstacle = (await dialect.unreachable(profile))?.remedy ?? (running ? consentStep : startStep(label));
      return { process: running ? { pid: null, commandLine: null } : null, obstacle, consent };
    },

    async ensureRunning(_profile, signal) {
      await requireRunning(signal);
      return {};
    },

    async open(place, url, { signal, background }) {
      const refusal = await dialect.unreachable(place.profile);
      if (refusal) throw refusal;
      const script = dialect.openScript(place, url, background);
      const run = async () => {
        await requireRunning(signal);
        await tell(settings, browser, script, { signal, noPlace: dialect.noPlace(place) });
      };
      await inTurn(() => withLock(lock, run, { ms: TURN_MS, signal }));
    },
  };
  return browser;
}
