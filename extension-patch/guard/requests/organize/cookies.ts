import type { ParamsOf } from '../../../../lib/protocol/messages.ts';
import type { Cookie } from '../../../../lib/protocol/requests/organize.ts';
import type { Session } from '../../sessions/session.ts';

/** No value leaves the browser, and nothing of a cookie that a hidden origin would be sent. */
export async function listCookies({ origins }: Session, { domain }: ParamsOf<'cookies.list'>): Promise<Cookie[]> {
  return (await chrome.cookies.getAll({ domain }))
    .filter((cookie) => !origins.hidesCookie(cookie.domain))
    .map(({ name, domain, path, expirationDate, secure, httpOnly, sameSite }) => ({
      name,
      domain,
      path,
      expires: expirationDate ? new Date(expirationDate * 1000).toISOString() : null,
      secure,
      http_only: httpOnly,
      same_site: sameSite,
    }));
}
