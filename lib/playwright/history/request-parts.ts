import type { Request, Response } from 'playwright-core';
import { within } from '../../async/waiting.ts';
import { BridgeError } from '../../protocol/errors.ts';
import { ignoringPageFailure } from '../page-failures.ts';

/** How long a body that is still arriving is waited for. A stream never ends. */
const ARRIVAL_MS = 3000;

const ANOTHER_WAY = 'Download it by its link, or use browser_fetch. browser_read reads or saves a PDF in a tab.';

/**
 * Playwright says nothing at all when a request lacks the part that was asked for. This throws if the part cannot be
 * had, and gives the words for one that is truly empty.
 */
export async function checkPart(request: Request, part: unknown): Promise<string | undefined> {
  if (part === 'request-body' && !request.postDataBuffer()?.length) {
    return 'The request has no body, or one that the browser does not keep, such as a file.';
  }
  if (part !== 'response-headers' && part !== 'response-body') return undefined;
  const response = request.existingResponse();
  if (!response) {
    const cause = request.failure() ? 'The request failed, and has no response.' : 'The request has no response yet.';
    throw new BridgeError('not_found', cause, 'Leave out part to see its state.');
  }
  return part === 'response-body' ? checkBody(request, response) : undefined;
}

async function checkBody(request: Request, response: Response): Promise<string | undefined> {
  const status = response.status();
  const { 'content-length': length, 'content-type': type = '' } = response.headers();
  const empty = `The response has an empty body. Its status is ${status}.`;
  if (request.method() === 'HEAD' || length === '0' || [101, 204, 205].includes(status)) return empty;
  if (request.redirectedTo()) {
    throw new BridgeError('not_found', 'The response is a redirect.', 'Ask for the request that it led to.');
  }
  if (request.failure()) {
    throw new BridgeError('not_found', 'The body did not arrive in the page, or was a download.', ANOTHER_WAY);
  }
  const onTimeout = () => new BridgeError('timed_out', 'The body is still arriving.', 'Ask again once it has ended.');
  await within({ ms: ARRIVAL_MS, onTimeout }, () => response.finished());

  const body = await response.body().catch(ignoringPageFailure);
  // For a PDF that a tab shows, the browser gives the page of its viewer.
  const isViewer = /^application\/pdf/i.test(type) && request.isNavigationRequest() && !body?.includes('%PDF-');
  if (body?.length && !isViewer) return undefined;
  if (body && !isViewer && !Number(length) && !(await hasSentBytes(request))) return empty;
  const cause = 'The browser has not kept this body. It drops large ones, PDFs, files and those of earlier pages.';
  throw new BridgeError('not_found', cause, ANOTHER_WAY);
}

/** Without a Content-Length, only this tells an empty body from one that was not kept. Its framing takes a few bytes. */
async function hasSentBytes(request: Request): Promise<boolean> {
  return (await request.sizes()).responseBodySize > 32;
}
