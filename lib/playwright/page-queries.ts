/** What passes between the bridge and the scripts that read and fetch in a page. Both sides compile these types. */

export interface RowQuery {
  selector: string;
  /** By column name: a selector within the row, which may be empty, and an attribute to read in place of the text. */
  fields: [name: string, selector: string, attribute: string | undefined][];
}

export interface OwnRequest {
  url: string;
  method: string;
  accept: string;
  maxBytes: number;
  ms: number;
}

export interface OwnResponse {
  url: string;
  status: number;
  headers: [string, string][];
  /** Null for a body that is too large. */
  base64: string | null;
}
