import { within } from '../../lib/async/waiting.ts';
import { alreadyGone, BridgeError } from '../../lib/protocol/errors.ts';
import { type Hello, makeNonce, PROTOCOL_VERSION, prove, sameSecret, Welcome } from '../../lib/protocol/handshake.ts';
import type { ConnectMessage } from '../../lib/protocol/page-messages.ts';
import { parseMessage } from '../../lib/protocol/wire.ts';
import { WAY_TO_BLANK } from './debugger/blank-page.ts';
import { onPageMessage } from './page-messages.ts';
import { Peer } from './peer.ts';
import { serveRequests } from './requests.ts';
import { giveFocusBack } from './sharing/focus.ts';

/** The link may have to wait for a new token to reach the disk. */
const HANDSHAKE_MS = 30_000;

export function listenForConnectPages(): void {
  onPageMessage<ConnectMessage>('connect', 'bridge:connect', (message, tabId) => {
    connect(message, tabId).catch(() => chrome.tabs.remove(tabId).catch(alreadyGone));
  });
}

async function connect({ port, nonce, token, newToken, restoreFocus }: ConnectMessage, tabId: number): Promise<void> {
  const focusRestored = restoreFocus ? giveFocusBack(tabId) : undefined;
  const blanked = chrome.tabs.update(tabId, { url: WAY_TO_BLANK }).catch(alreadyGone);

  const challenge = { port, linkNonce: nonce, guardNonce: makeNonce() };
  const [proof, expected] = await Promise.all([prove(token, 'guard', challenge), prove(token, 'link', challenge)]);
  const build = chrome.runtime.getManifest().version_name?.split('+')[1] ?? '';
  const hello: Hello = { type: 'hello', version: PROTOCOL_VERSION, build, nonce: challenge.guardNonce, proof };
  await Promise.all([focusRestored, blanked]);

  const socket = new WebSocket(`ws://127.0.0.1:${Number(port)}/`);
  const refused = () => new BridgeError('token_mismatch', 'The link did not prove that it knows the token.', '');
  try {
    await within({ ms: HANDSHAKE_MS, onTimeout: refused }, () => {
      return new Promise<void>((resolve, reject) => {
        socket.onopen = () => socket.send(JSON.stringify(hello));
        socket.onclose = () => reject(refused());
        socket.onmessage = ({ data }) => {
          socket.onmessage = null;
          if (!sameSecret(parseMessage(Welcome, data)?.proof ?? '', expected)) return reject(refused());
          // At once, because the first request follows the welcome without waiting.
          serveRequests(new Peer(socket, tabId, newToken));
          resolve();
        };
      });
    });
  } catch (error) {
    socket.close();
    throw error;
  }
}
