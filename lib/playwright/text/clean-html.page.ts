import DOMPurify from 'dompurify';

/**
 * A page may put pasted HTML straight into its document. So this takes out whatever would run script there, and the
 * styles and forms by which a secret field could be read or sent elsewhere.
 */
export function clean(_element: Element, given: string): { html: string; text: string } {
  const options = {
    USE_PROFILES: { html: true },
    FORBID_TAGS: ['style', 'form', 'button', 'input', 'textarea', 'select'],
  };
  const html = DOMPurify.sanitize(given, { ...options, ALLOW_DATA_ATTR: false });
  const spaced = html.replace(/<br\b|<\/(?:p|div|li|tr|h\d|pre)>/g, '\n$&').replace(/<\/t[dh]>(?=<t[dh])/g, '\t$&');
  const fragment = DOMPurify.sanitize(spaced, { ...options, RETURN_DOM_FRAGMENT: true });
  return { html, text: (fragment?.textContent ?? '').trimEnd() };
}
