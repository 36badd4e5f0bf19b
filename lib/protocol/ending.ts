/** How a call that could change something ended. Its result, the log and the popup all say the same. */
export const ENDINGS = ['done', 'not_done', 'maybe_done'] as const;
export type Ending = (typeof ENDINGS)[number];
