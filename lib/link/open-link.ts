import { sleep, within } from '../async/waiting.ts';
import type { Place } from '../browsers/browser.ts';
import { notRunning } from '../browsers/refusals.ts';
import { requireReady } from '../browsers/status.ts';
import { cachedToken, readToken } from '../browsers/token.ts';
import type { Settings } from '../config/settings.ts';
import { BridgeError } from '../protocol/errors.ts';
import { extensionPageUrl } from '../protocol/extension.ts';
import type { Link } from './link.ts';
import { listenForGuard } from './listener.ts';

const CONNECT_MS = 20_000;
const TOKEN_POLL_MS = 100;

export interface LinkOptions {
  signal: AbortSignal;
  /** Starts no browser, and throws `browser_not_running` in its place. */
  onlyIfRunning?: boolean | undefined;
  /** Has the connect page replace the profile's token. */
  rotateToken?: boolean;
  /** Hears what the person should know about a browser that had to be started. */
  onNotice?: ((notice: string) => void) | undefined;
  /** Work that blocks, to be done while the browser is busy opening the connect page. */
  meanwhile?: (() => unknown) | undefined;
}

/** Starts the browser where that is safe, opens the connect page in the place, and waits for the guard. */
export async function openLink(settings: Settings, place: Place, options: LinkOptions): Promise<Link> {
  const { profile } = place;
  await requireReady(settings, profile);
  if (!options.onlyIfRunning) {
    const { notice } = await profile.browser.ensureRunning(profile, options.signal);
    if (notice) options.onNotice?.(notice);
  } else if (!(await profile.browser.isRunning(profile))) {
    throw notRunning(profile.browser.label);
  }

  const done = new AbortController();
  let sawWrongProof = false;
  let unreadable: unknown;
  let reading: Promise<string | null> | undefined;
  const listener = await listenForGuard(async (isRight) => {
    for (let token = cachedToken(settings, profile) ?? (await read()); ; token = await read()) {
      if (token && (await isRight(token))) return token;
      sawWrongProof = true;
      await sleep(TOKEN_POLL_MS, done.signal);
    }
  });

  /** However many peers are waiting, Local Storage is read once at a time. */
  function read(): Promise<string | null> {
    reading ??= readToken(settings, profile)
      .catch((error) => {
        unreadable = error;
        return null;
      })
      .finally(() => {
        reading = undefined;
      });
    return reading;
  }

  const url = extensionPageUrl('connect', {
    port: String(listener.port),
    nonce: listener.nonce,
    ...(options.rotateToken && { rotate: '1' }),
    ...(profile.browser.opensEveryTab && { 'keep-focus': '1' }),
  });
  const onTimeout = () => (unreadable instanceof BridgeError ? unreadable : noGuard(profile.id, sawWrongProof));
  try {
    await profile.browser.open(place, url, { signal: options.signal, background: true });
    options.meanwhile?.();
    return await within({ ms: CONNECT_MS, signal: options.signal, onTimeout }, () => listener.link);
  } catch (error) {
    void listener.link.then((link) => link.close());
    throw error;
  } finally {
    done.abort();
    listener.close();
  }
}

function noGuard(profileId: string, sawWrongProof: boolean): BridgeError {
  if (sawWrongProof) {
    return new BridgeError(
      'token_mismatch',
      `The connect page answered without the token of ${profileId}, so it opened in another profile or the token is not on disk yet.`,
      'If the token was just replaced, try again in a minute. Otherwise check BRIDGE_USER_DATA_DIR and the space.',
    );
  }
  return new BridgeError(
    'timed_out',
    `The extension in ${profileId} did not answer within ${CONNECT_MS / 1000} s.`,
    "Check that it is switched on, on the browser's extensions page, or run browser-bridge doctor.",
  );
}
