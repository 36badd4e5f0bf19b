// What the launcher runs: it loads main.ts, bundled, from compiled code. Each command has a cache of its own.
import { join } from 'node:path';
import { requireCompiled } from '../system/code-cache.ts';

const command = /^[a-z][a-z-]*$/.exec(process.argv[2] ?? '')?.[0] ?? 'other';

requireCompiled(join(__dirname, 'main.cjs'), join(__dirname, 'compiled', command), (name) => import(name));
