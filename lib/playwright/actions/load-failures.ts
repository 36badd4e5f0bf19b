import type { Ending } from '../../protocol/ending.ts';
import { Failure } from '../page-failures.ts';

export const SIGN_IN = {
  cause: 'The site asks for HTTP sign-in, with a name and a password that only the person can give.',
  remedy: 'Call browser_needs_human: the browser asks them once they have the tab.',
};

const CHECK = 'Check the address, or try again later.';

/** Chromium's errors for a page that did not load. It is `not_done` where the request cannot have reached the site. */
const CAUSES: [pattern: RegExp, cause: string, remedy: string, ending?: Ending][] = [
  [/INVALID_AUTH_CREDENTIALS/, SIGN_IN.cause, SIGN_IN.remedy, 'not_done'],
  [/NAME_NOT_RESOLVED/, 'No site has that name.', CHECK, 'not_done'],
  [/CONNECTION_(?:REFUSED|TIMED_OUT)|ADDRESS_UNREACHABLE/, 'The server cannot be reached.', CHECK, 'not_done'],
  [/INTERNET_DISCONNECTED/, 'The browser is offline.', 'Try again later.', 'not_done'],
  [/UNSAFE_PORT/, 'The browser does not open that port.', 'Use another port.', 'not_done'],
  [
    /CERT_|SSL_/,
    'The browser could not make a secure connection.',
    'Check the address, or tell the person.',
    'not_done',
  ],
  [/CACHE_MISS/, 'That page was the answer to a form, which was not sent again.', 'Go back, or navigate.', 'not_done'],
  [/TOO_MANY_REDIRECTS/, 'The site redirects in a circle.', 'It may want a login: call browser_needs_human.'],
  [/HTTP_RESPONSE_CODE_FAILURE/, 'The server answered with an error status and no page.', CHECK],
  [/EMPTY_RESPONSE|CONNECTION_(?:RESET|CLOSED)/, 'The server hung up without an answer.', CHECK],
  [/ABORTED/, 'No new page came: the answer had no content, or the loading was stopped.', 'Look at the page.'],
];

/** `netError` is Chromium's name for it, such as `net::ERR_NAME_NOT_RESOLVED`. */
export function loadFailure(netError: string): Failure {
  const [, cause = 'The page did not load.', remedy = CHECK, ending] =
    CAUSES.find(([pattern]) => pattern.test(netError)) ?? [];
  return new Failure(cause, remedy, { quoted: netError, ending });
}
