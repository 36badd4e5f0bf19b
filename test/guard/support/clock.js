import { setImmediate as nextTurn } from 'node:timers/promises';

const PATIENCE_MS = 120_000;

/** Fake time. Tasks run in the order that they are due, and all that one sets off in promises runs before the next. */
export class Clock {
  now = Date.UTC(2030, 0, 1);
  /** Runs after each task, for what must hold at every moment. */
  afterTask = () => undefined;
  #tasks = [];

  /** Returns the way to cancel it. */
  after(ms, run) {
    const task = { at: this.now + Math.max(0, ms || 0), run };
    this.#tasks.splice(this.#tasks.findLastIndex(({ at }) => at <= task.at) + 1, 0, task);
    return () => {
      this.#tasks = this.#tasks.filter((each) => each !== task);
    };
  }

  async advance(ms) {
    const end = this.now + ms;
    await nextTurn();
    while (this.#tasks[0]?.at <= end) await this.#step();
    this.now = end;
  }

  /** Lets time pass until the promise has settled, and gives its outcome. */
  async until(promise) {
    let isSettled = false;
    const settle = () => {
      isSettled = true;
    };
    promise.then(settle, settle);
    const end = this.now + PATIENCE_MS;
    await nextTurn();
    while (!isSettled && this.#tasks[0]?.at <= end) await this.#step();
    if (!isSettled) throw new Error('Nothing settled that promise.');
    return promise;
  }

  async #step() {
    const { at, run } = this.#tasks.shift();
    this.now = at;
    run();
    await nextTurn();
    this.afterTask();
  }
}
