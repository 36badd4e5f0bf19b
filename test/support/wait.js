import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** Gives the first truthy answer. It asks less and less often, since asking takes time from what it waits for. */
export async function until(what, ask, ms = 30_000) {
  const deadline = Date.now() + ms;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 150)) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(pause);
  }
}

/** Ends a process that a test started, and waits for it. */
export async function endProcess(child, signal = 'SIGTERM') {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, 'exit');
  const lastResort = setTimeout(() => child.kill('SIGKILL'), 5000);
  child.kill(signal);
  await exited;
  clearTimeout(lastResort);
}
