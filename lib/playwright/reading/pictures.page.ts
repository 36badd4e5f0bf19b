/** A font that never loads must not hold up a picture. */
const FONTS_MS = 1000;

/** In CSS pixels. Unlike the debugger's figures, the viewport's include its scroll bars. */
export async function measure(): Promise<object> {
  await Promise.race([document.fonts.ready, new Promise((resolve) => setTimeout(resolve, FONTS_MS))]);
  const roots = [document.documentElement, document.body].filter(Boolean);
  const pinch = visualViewport?.scale ?? 1;
  return {
    viewport: { width: innerWidth / pinch, height: innerHeight / pinch },
    page: {
      width: Math.max(...roots.flatMap((root) => [root.scrollWidth, root.clientWidth])),
      height: Math.max(...roots.flatMap((root) => [root.scrollHeight, root.clientHeight])),
    },
    density: devicePixelRatio,
    originX: originX(),
  };
}

/** A page that is read from the right counts its scrolling from there. A picture counts from the left edge. */
function originX(): number {
  const root = document.scrollingElement ?? document.documentElement;
  const { direction, writingMode } = getComputedStyle(document.body ?? root);
  const startsRight = writingMode === 'horizontal-tb' ? direction === 'rtl' : writingMode.endsWith('-rl');
  return startsRight ? root.scrollWidth - root.clientWidth : 0;
}
