import { installBridge, makeCaller } from './caller.js';
import { startSshd } from './sshd.js';

/**
 * Puts a person's home, with the bridge installed, behind a real sshd. The caller knows it as `mac` with the owner's
 * key, and as `restricted` with a key whose grant, `supervisor`, has this profile. `stop` removes both homes.
 */
export async function startTwoMachines(mac, profile) {
  const link = installBridge(mac);
  const sshd = await startSshd(mac);
  const restrictedKey = sshd.makeKey('supervisor');
  await mac.bridge(['grant', 'add', 'supervisor', '--key', `${restrictedKey}.pub`, '--profile', profile]);
  const caller = makeCaller(sshd);
  caller.addHost('restricted', { IdentityFile: restrictedKey });
  async function stop() {
    await sshd.stop();
    mac.remove();
    caller.remove();
  }
  return { link, sshd, caller, restrictedKey, stop };
}
