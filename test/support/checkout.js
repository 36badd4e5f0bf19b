import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './home.js';

/** A fresh clone of the working tree as it is now: no dependencies and no build. */
export function copyCheckout(home, name = 'the checkout') {
  const folder = join(home.path, name);
  const args = ['-c', 'safe.directory=*', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const files = execFileSync('git', args, { cwd: ROOT }).toString().split('\0');
  for (const file of files.filter((each) => each && !each.startsWith('test/') && existsSync(join(ROOT, each)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
  return folder;
}

/** Lets npm in a throwaway home use the registry settings and the package cache that installed this checkout. */
export function npmEnvironment() {
  const setting = (name) => execFileSync('npm', ['config', 'get', name]).toString().trim();
  const network = Object.entries(process.env).filter(([name]) => /_proxy$|^NODE_EXTRA_CA_CERTS$|^SSL_CERT/i.test(name));
  return {
    ...Object.fromEntries(network),
    ...Object.fromEntries(['userconfig', 'cache', 'registry'].map((name) => [`npm_config_${name}`, setting(name)])),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
    npm_config_logs_max: '0',
    // As on a machine with no tools to build with. The native parts of ssh2 are optional, and slow to compile.
    NODE_GYP_FORCE_PYTHON: '/bin/false',
  };
}
