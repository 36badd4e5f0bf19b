import type { Frame } from 'playwright-core';
import * as z from 'zod';
import { runIsolated } from '../isolated.ts';
import type { OwnRequest, OwnResponse } from '../page-queries.ts';

const Fetched = z.object({
  url: z.string(),
  status: z.number(),
  headers: z.array(z.tuple([z.string(), z.string()])),
  base64: z.string().nullable(),
});

/** Gives null if the request failed, or left the frame's origin. */
export async function fetchIn(frame: Frame, request: OwnRequest): Promise<OwnResponse | null> {
  return Fetched.nullable().parse(await runIsolated({ frame }, 'fetch', 'fetchOwn', request));
}
