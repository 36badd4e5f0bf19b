import { looksOpaque, MASK, secrecyOf } from './names.ts';
import { indexFrom } from './tokens.ts';

/** `name: `, `name=` or `"name": `, with the backslashes of JSON inside JSON. */
const FIELD = /(?<![\w.-])([\w.-]{1,64})(?:\]|%5D)?(\\{0,7}["'])?\]?[ \t]{0,32}(=>|:|=(?!=))[ \t]{0,16}/g;
const OPENING_QUOTE = /^\\{0,7}["'`]/;
const NOT_A_VALUE = /^(?:true|false|null|undefined|include|omit|same-origin)(?![\w-])|^\[masked\]|^["'`]?$/;
/** What a shell prints that only looks like a field: a test's verdict, the working folder, a message about a file. */
const NOT_A_FIELD = /^.?(?:PASS: |PWD=\/)|^\/[\w.-]+: (?:No such|Permission)/s;
/** A header's value has commas and spaces of its own. */
const WHOLE_LINE = /cookie$|authori[sz]ation$/i;
const LINE_END = /[\r\n]/g;
const FORM_VALUE_END = /[\s&"<>]|['),;](?![\w%])/g;
const BARE_VALUE_END = /[\r\n}"]|,[ "]| @ /g;

/** Where the name stands apart from its value: HAR headers, stored cookies, multipart forms, HTML and XML. */
const RECORD = /("(?:name|key)":\s{0,4}"([^"\n]{1,64})",\s{0,64}"value":\s{0,4}")(?:[^"\\\n]|\\.){1,16384}/g;
const STORED_COOKIE = /("value":\s{0,4}")(?:[^"\\\n]|\\.){1,8192}(?=",\s{0,64}"domain":)/g;
/** A line of a cookie list. No session's id is as short as the values that stay: `theme=dark`. */
const LISTED_COOKIE = /^([^=\n\r\u2028\u2029]*=)(.*?)(?= \(domain: )/gm;
/** JSON in a form's body, or in an HTML attribute. */
const ENCODED_FIELD =
  /((?:%22|&quot;)([\w.-]{1,64})(?:%22|&quot;)(?:%3A|:)(?:%20|[+ ])?(?:%22|&quot;))(?:%5C%5C|%5C%22|&amp;|(?!%22)[^\n"&]){1,16384}/gi;
const FORM_PART = /(form-data; name="([^"\n]{1,64})"\r?\n\r?\n)[^\r\n]+/gi;
const ELEMENT = /(<([\w:.-]{1,64})(?: [^<>]{0,256})?>)[^<]+(?=<\/\2>)/g;
const TAG = /<(?:input|meta)\s[^<>]*/gi;
const TAG_LABEL = /\s(?:name|id|type|autocomplete)=\\?["']?([\w.[\]-]{1,64})/gi;
const TAG_VALUE = /(\s(?:value|content)=)(?:(\\?")[^"]*"|(')[^']*'|[^\s"']+)/gi;

/** Masks the value beside each secret name, in headers, JSON, forms and logged objects. */
export function maskFields(text: string): string {
  let masked = '';
  let copied = 0;
  for (const { 0: whole, 1: name = '', 2: nameQuote = '', 3: separator, index } of text.matchAll(FIELD)) {
    if (index < copied) continue;
    const isForm = separator === '=';
    const secrecy = secrecyOf(name, isForm && whole.endsWith('=') ? 'url' : 'body');
    if (secrecy === 'never' || NOT_A_FIELD.test(text.slice(Math.max(0, index - 1), index + whole.length + 10)))
      continue;

    const quote = OPENING_QUOTE.exec(text.slice(index + whole.length, index + whole.length + 8))?.[0] ?? '';
    const start = index + whole.length + quote.length;
    const beginning = text.slice(start, start + 64);
    if (secrecy === 'if-opaque' && !looksOpaque(beginning, name)) continue;
    const isHeader = !isForm && !nameQuote && WHOLE_LINE.test(name);
    if (!isHeader && NOT_A_VALUE.test(beginning)) continue;

    let end: number;
    if (quote) end = closingQuote(text, start, quote);
    else if (isHeader) end = indexFrom(text, start, LINE_END);
    else if (/^[[{]/.test(beginning)) end = closingBracket(text, start);
    else end = indexFrom(text, start, isForm ? FORM_VALUE_END : nameQuote ? /[\s,}\]]/g : BARE_VALUE_END);
    if (end === start) continue;
    // A number or an object becomes a string, so that JSON stays JSON.
    masked += text.slice(copied, start) + (quote ? MASK : nameQuote + MASK + nameQuote);
    copied = end;
  }
  return masked + text.slice(copied);
}

export function maskMarkup(text: string): string {
  const maskIfSecret = (whole: string, before: string, name: string) => {
    const secrecy = secrecyOf(name, 'body');
    const isSecret = secrecy === 'always' || (secrecy === 'if-opaque' && looksOpaque(whole.slice(before.length)));
    return isSecret ? before + MASK : whole;
  };
  return text
    .replace(RECORD, maskIfSecret)
    .replace(STORED_COOKIE, `$1${MASK}`)
    .replace(LISTED_COOKIE, (whole, name, value) =>
      value.length <= 8 && secrecyOf(name, 'body') === 'never' ? whole : name + MASK,
    )
    .replace(ENCODED_FIELD, maskIfSecret)
    .replace(FORM_PART, maskIfSecret)
    .replace(ELEMENT, maskIfSecret)
    .replace(TAG, (tag) => {
      const isSecret = [...tag.matchAll(TAG_LABEL)].some(([, label = '']) => secrecyOf(label, 'body') === 'always');
      return isSecret ? tag.replace(TAG_VALUE, `$1$2$3${MASK}$2$3`) : tag;
    });
}

/** A quote closes at the depth of escaping at which it opened: `"` by `"`, and `\"` by `\"` but not by `\\\"`. */
function closingQuote(text: string, start: number, quote: string): number {
  const depth = quote.length - 1;
  let backslashes = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '\n') return index;
    if (character === quote.at(-1) && backslashes % (2 * depth + 2) === depth) return index - depth;
    backslashes = character === '\\' ? backslashes + 1 : 0;
  }
  return text.length;
}

function closingBracket(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"' && text[index - 1] !== '\\') index = closingQuote(text, index + 1, '"');
    else if ('[{'.includes(character)) depth++;
    else if (']}'.includes(character) && --depth === 0) return index + 1;
  }
  return text.length;
}
