import { latestAttachmentOn } from './attachments.ts';

/**
 * A frame or a request that wants HTTP sign-in opens a prompt over its page, and waits for ever. In a page that is the
 * agent's, it gets the server's refusal instead. A whole page's prompt is left for the person: it holds nothing up.
 */
export function onAuthRequired(
  { tabId, type, isProxy }: chrome.webRequest.OnAuthRequiredDetails,
  answer?: (response: chrome.webRequest.BlockingResponse) => void,
): void {
  const cancel = type !== 'main_frame' && !isProxy && latestAttachmentOn(tabId)?.work.declinesSignIn();
  answer?.(cancel ? { cancel } : {});
}
