export interface Numbered<T> {
  /** Counts from 1, and never changes. */
  index: number;
  item: T;
}

export interface Bound<T> {
  entries: number;
  /** The most that all entries may weigh together. The newest is kept whatever it weighs. */
  weight?: { most: number; of(item: T): number };
  onDropped?(item: T): void;
}

/** A numbered list that keeps its newest entries. */
export class Recent<T> {
  private readonly kept: Numbered<T>[] = [];
  private weight = 0;
  private added = 0;
  private marked = 0;

  constructor(private readonly bound: Bound<T>) {}

  /** Gives its index. */
  add(item: T): number {
    const { entries, weight, onDropped } = this.bound;
    this.kept.push({ index: ++this.added, item });
    this.weight += weight?.of(item) ?? 0;
    while (this.kept.length > entries || (weight && this.weight > weight.most && this.kept.length > 1)) {
      for (const oldest of this.kept.splice(0, 1)) {
        this.weight -= weight?.of(oldest.item) ?? 0;
        onDropped?.(oldest.item);
      }
    }
    return this.added;
  }

  /** Later entries go on with the next index. */
  clear(): void {
    for (const { item } of this.kept.splice(0)) this.bound.onDropped?.(item);
    this.weight = 0;
  }

  /** What is there now counts as earlier. */
  mark(): void {
    this.marked = this.added;
  }

  /** The entries since the mark, or all of them, and how many of those have been dropped. */
  list(all = false): { entries: Numbered<T>[]; dropped: number } {
    const after = all ? 0 : this.marked;
    const entries = this.kept.filter(({ index }) => index > after);
    return { entries, dropped: this.added - after - entries.length };
  }

  at(index: number): T | undefined {
    return this.kept.find((entry) => entry.index === index)?.item;
  }

  hasDropped(index: number): boolean {
    return index <= this.added - this.kept.length;
  }
}
