/** Lets each part of the guard say that what the person sees is out of date, without knowing who draws it. */

const BURST_MS = 20;

let draw: (() => void) | undefined;
let isPending = false;

export function onRedraw(listener: () => void): void {
  draw = listener;
}

/** A burst of changes is drawn once. */
export function redraw(): void {
  if (isPending) return;
  isPending = true;
  setTimeout(() => {
    isPending = false;
    draw?.();
  }, BURST_MS);
}
