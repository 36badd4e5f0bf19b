// Says whether one element holds another. A script is handed one element at a time.

let noted: Element | undefined;

export function note(element: Element): void {
  noted = element;
}

export function holdsNoted(element: Element): boolean {
  let node: Node | null | undefined = noted;
  noted = undefined;
  while (node && node !== element) node = node instanceof ShadowRoot ? node.host : node.parentNode;
  return node === element;
}
