/** What passes between the bridge and typing.page.ts. Both sides compile these types. */

export interface Traits {
  kind: 'field' | 'picker' | 'rich' | 'code' | 'segments';
  /** An input's type. It is empty for anything else. */
  type: string;
  isShown: boolean;
  isDisabled: boolean;
  isSecret: boolean;
  /** A rich text that draws a run of spaces as one. */
  collapsesSpace: boolean;
  /** -1 where there is none. */
  maxLength: number;
  limits: { min: string; max: string; step: string };
  /** What the element stands for. One paragraph of an editor is a stretch of its text, if that can be told. */
  part: 'all' | 'unknown' | [start: number, end: number];
  segments: number;
}

export interface Holding {
  /** Null if it cannot be read: the element has gone, or its editor does not say. */
  text: string | null;
  hasFocus: boolean;
  /** Why the browser finds the value invalid. */
  complaint: string;
  /** The text around a field. */
  nearby: string;
}

export interface Pasted {
  text: string;
  html?: string | undefined;
}
