import type { FileOutput } from '../playwright/page-view.ts';
import type { Ending } from '../protocol/ending.ts';
import type { BridgeError } from '../protocol/errors.ts';

/** Playwright MCP's result sections, in its order. */
export const SECTIONS = [
  'Error',
  'Result',
  'Ran Playwright code',
  'Open tabs',
  'Page',
  'Modal state',
  'Snapshot',
  'Events',
] as const;
export type Section = (typeof SECTIONS)[number];

export interface Part {
  section: Section;
  /** Whatever a page could have influenced is the page's: it is masked and marked as untrusted. */
  from: 'bridge' | 'page';
  text: string;
  /** The language of the code block that it stands in. */
  fence?: string;
}

export interface SavedFile {
  title: string;
  name: string;
  size: number;
}

/** What a tool has to say, before it is masked, saved and fitted into a result. */
export interface Outcome {
  parts: Part[];
  /** The call failed. Parts in the Error section add detail. */
  error?: BridgeError | undefined;
  /** A tool gives this where it knows better than the call's progress. The pipeline sets it for every call that acts. */
  ending?: Ending | undefined;
  images?: { data: Buffer; type: string }[];
  /** To be saved in the file area. */
  files?: FileOutput[];
  /** In the file area already. */
  saved?: SavedFile[];
  /** The same answer for a command to print. It is masked, and never cut. */
  json?: unknown;
  /** The page that the call ended on, for the log. */
  url?: string | undefined;
}

/** `quoted` is what the page or Playwright said of it. */
export function failed(error: BridgeError, quoted: string, ending?: Ending): Outcome {
  return { parts: [fromPage(quoted, 'Error')], error, ending };
}

export function fromBridge(text: string, section: Section = 'Result'): Part {
  return { section, from: 'bridge', text };
}

export function fromPage(text: string, section: Section = 'Result', fence?: string): Part {
  return { section, from: 'page', text, ...(fence !== undefined && { fence }) };
}
