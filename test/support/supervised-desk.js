import { afterAll, beforeAll } from 'vitest';
import { startAgent } from './agent.js';
import { makeCaller, startNetwork } from './caller.js';
import { useDesk } from './desk.js';
import { allPids, procFile } from './processes.js';
import { startSshd } from './sshd.js';

/** A desk behind a real sshd, and a supervisor in a home of its own whose key has the grant `supervisor`. */
export function useSupervisedDesk(options) {
  const desk = useDesk(options);
  const supervisor = {
    /** Makes a grant with a key of its own, and a host of the same name in the supervisor's SSH config. */
    async addGrant(name, flags = []) {
      const key = supervisor.sshd.makeKey(name);
      await desk.home.bridge(['grant', 'add', name, '--key', `${key}.pub`, '--profile', 'Default', ...flags]);
      supervisor.home.addHost(name, { IdentityFile: key, ...supervisor.network.settings });
      return key;
    },
    agent: async (flags = [], { host = 'supervisor', ...rest } = {}) =>
      desk.keep(await startAgent(supervisor.home, ['--host', host, 'mcp', 'Default', ...flags], rest)),
    /** The bridge's processes on the person's side that came in over SSH. */
    remotePids: () =>
      allPids().filter(
        (pid) =>
          /\/dist\/[^\0]+\0(?:serve|--caller)/.test(procFile(pid, 'cmdline')) &&
          procFile(pid, 'environ').includes(desk.home.path),
      ),
  };
  beforeAll(async () => {
    supervisor.sshd = await startSshd(desk.home);
    supervisor.network = await startNetwork(supervisor.sshd);
    supervisor.home = makeCaller(supervisor.sshd);
    supervisor.key = await supervisor.addGrant('supervisor');
  });
  afterAll(async () => {
    supervisor.network.stop();
    await supervisor.sshd.stop();
    supervisor.home.remove();
  });
  return { desk, supervisor };
}
