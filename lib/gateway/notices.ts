import { fromBridge, type Outcome, type Part, type SavedFile } from './outcome.ts';

/** More than an agent would read. Only a session whose results nobody takes comes near it. */
const MAX_WAITING = 100;

/**
 * The one queue of what has happened besides a call's own work. Each entry waits here until a result that reaches the
 * agent tells of it.
 */
export class Notices {
  private waiting: (Part | SavedFile)[] = [];
  private dropped = 0;

  /** Takes a sentence in the bridge's own words: nothing that a page wrote. */
  push(notice: string): void {
    this.add(partOf(notice));
  }

  /** For what may happen many times between two calls, and needs saying only once. */
  pushOnce(notice: string): void {
    const part = partOf(notice);
    if (!this.waiting.some((each) => 'text' in each && each.text === part.text)) this.add(part);
  }

  /** Takes a file that has arrived in the file area. */
  pushFile(file: SavedFile): void {
    this.add(file);
  }

  /** Takes what an agent could not find out by looking again, from an outcome that will not reach it. */
  rescue({ parts, saved = [] }: Outcome): void {
    for (const part of parts) if (part.section === 'Events' && part.from === 'bridge') this.add(part);
    for (const file of saved) this.add(file);
  }

  /** Empties the queue into an outcome, which must then be delivered. */
  deliverWith(outcome: Outcome): Outcome {
    const { waiting, dropped } = this;
    this.waiting = [];
    this.dropped = 0;
    const leftOut = dropped ? [partOf(`${dropped} earlier notices are left out.`)] : [];
    return {
      ...outcome,
      parts: [...outcome.parts, ...leftOut, ...waiting.filter((each) => 'text' in each)],
      saved: [...(outcome.saved ?? []), ...waiting.filter((each) => 'name' in each)],
    };
  }

  private add(entry: Part | SavedFile): void {
    this.waiting.push(entry);
    if (this.waiting.length <= MAX_WAITING) return;
    this.waiting.shift();
    this.dropped++;
  }
}

function partOf(notice: string): Part {
  return fromBridge(`- ${notice}`, 'Events');
}
