import { spawn } from 'node:child_process';
import { afterAll, beforeAll } from 'vitest';
import { startAgentOverSsh } from './agent.js';
import { grantKey } from './grants.js';
import { BRIDGE } from './home.js';
import { startSshd } from './sshd.js';

/** A real sshd in front of a desk, and for each grant of `{name: flags}` a caller whose key is restricted to it. */
export function useCallers(desk, grants) {
  const callers = {};
  let sshd;
  beforeAll(async () => {
    sshd = await startSshd(desk.home);
    for (const [name, flags] of Object.entries(grants)) {
      const identity = await grantKey(desk.home, sshd, name, ['--profile', 'Default', ...flags]);
      const line = (args) => [BRIDGE, ...args].map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
      const connect = (more) => startAgentOverSsh(sshd, ['mcp', 'Default', ...more], { identity });
      callers[name] = {
        agent: async (more = []) => desk.keep(await connect(more)),
        sharedAgent: (more = [], options = {}) => desk.share([name, ...more].join(' '), () => connect(more), options),
        start: (args) => spawn('ssh', sshd.sshArgs(line(args), identity)),
        bridge: (args, options) => sshd.ssh(line(args), { identity, ...options }),
      };
    }
  });
  afterAll(() => sshd?.stop());
  return callers;
}
