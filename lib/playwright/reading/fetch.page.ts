// Asks the page's own server for a resource, from the isolated world, where the page has not replaced `fetch`.
import type { OwnRequest, OwnResponse } from '../page-queries.ts';

/** Gives null if there was no answer from this origin. The browser does not tell a script why. */
export async function fetchOwn(request: OwnRequest): Promise<OwnResponse | null> {
  const { url, method, accept, maxBytes, ms } = request;
  const cache = request.prefersCache ? 'force-cache' : 'default';
  const isOwn = (address: string) => new URL(address).origin === location.origin;
  if (!isOwn(url)) return null;
  // In this mode the browser fails a redirect to another origin, and sends nothing there.
  const options = { method, cache, mode: 'same-origin', headers: { accept }, signal: AbortSignal.timeout(ms) } as const;
  const response = await fetch(url, options).catch((error) => {
    // A network failure, and the deadline.
    if (error instanceof TypeError || error instanceof DOMException) return null;
    throw error;
  });
  if (!response || !isOwn(response.url)) return null;
  const headers = [...response.headers];
  return { url: response.url, status: response.status, headers, base64: await bodyOf(response, maxBytes) };
}

async function bodyOf({ body }: Response, maxBytes: number): Promise<string | null> {
  const reader = body?.getReader();
  let bytes = '';
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    if (bytes.length + chunk.value.length > maxBytes) {
      await reader?.cancel();
      return null;
    }
    for (let at = 0; at < chunk.value.length; at += 8192) {
      bytes += String.fromCharCode(...chunk.value.subarray(at, at + 8192));
    }
  }
  return btoa(bytes);
}
