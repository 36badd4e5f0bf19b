/** More than an agent would read. Only a session whose results nobody takes comes near it. */
const MAX_NOTICES = 50;

/** What has happened besides a call's own work, until a result that reaches the agent tells of it. */
export class Notices {
  private readonly waiting: string[] = [];
  private dropped = 0;

  /** Takes one sentence in the bridge's own words: nothing that a page wrote. */
  push(notice: string): void {
    this.waiting.push(notice);
    if (this.waiting.length <= MAX_NOTICES) return;
    this.waiting.shift();
    this.dropped++;
  }

  /** Empties the queue. Call it only for a result that will be delivered. */
  take(): string[] {
    const leftOut = this.dropped ? [`${this.dropped} earlier notices are left out.`] : [];
    this.dropped = 0;
    return [...leftOut, ...this.waiting.splice(0)];
  }
}
