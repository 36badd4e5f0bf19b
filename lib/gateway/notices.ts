import { Recent } from '../system/recent.ts';
import { fromBridge, type Outcome, type Part, type SavedFile } from './outcome.ts';

/** More than an agent would read. Only a session whose results nobody takes comes near it. */
const MAX_WAITING = 200;

/**
 * The one queue of what has happened besides a call's own work. Each entry waits here until a result that reaches the
 * agent tells of it.
 */
export class Notices {
  private readonly queue = new Recent<Part | SavedFile>({ entries: MAX_WAITING });
  private readonly late = new Set<() => string>();

  /** Takes a sentence in the bridge's own words: nothing that a page wrote. */
  push(notice: string): void {
    this.queue.add(partOf(notice));
  }

  /** For what may happen many times between two calls, and needs saying only once. */
  pushOnce(notice: string): void {
    const part = partOf(notice);
    if (!this.queue.list().entries.some(({ item }) => 'text' in item && item.text === part.text)) this.queue.add(part);
  }

  /** For a count that is still growing. However often it is pushed, it is put into words once, on delivery. */
  pushLate(compose: () => string): void {
    this.late.add(compose);
  }

  /** Takes a file that has arrived in the file area. */
  pushFile(file: SavedFile): void {
    this.queue.add(file);
  }

  /** Takes what an agent could not find out by looking again, from an outcome that will not reach it. */
  rescue({ parts, saved = [] }: Outcome): void {
    for (const part of parts) if (part.section === 'Events' && part.from === 'bridge') this.queue.add(part);
    for (const file of saved) this.queue.add(file);
  }

  /** Empties the queue into an outcome, which must then be delivered. */
  deliverWith(outcome: Outcome): Outcome {
    for (const compose of this.late) this.push(compose());
    this.late.clear();
    const { entries, dropped } = this.queue.list();
    const waiting = entries.map(({ item }) => item);
    this.queue.mark();
    const leftOut = dropped
      ? [partOf(`${dropped} earlier notices are left out. browser_files lists what was saved.`)]
      : [];
    return {
      ...outcome,
      parts: [...outcome.parts, ...leftOut, ...waiting.filter((each) => 'text' in each)],
      saved: [...(outcome.saved ?? []), ...waiting.filter((each) => 'name' in each)],
    };
  }
}

function partOf(notice: string): Part {
  return fromBridge(`- ${notice}`, 'Events');
}
