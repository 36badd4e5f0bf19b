// What the launcher runs: it loads main.ts, bundled, from compiled code.
import { join } from 'node:path';
import { requireCompiled } from '../system/code-cache.ts';

/** They run far more code than the others, also when they come after `--host` or through `serve`. */
const LARGE_COMMAND = /\b(?:mcp|do|term|cdp|doctor)\b/;

const [first = '', ...rest] = process.argv.slice(2);
const large = LARGE_COMMAND.exec(first === 'serve' ? (process.env.SSH_ORIGINAL_COMMAND ?? '') : rest.join(' '))?.[0];

// A cache holds only the code that its first run needed, so each kind of run has its own.
const kind = /^-*([a-z][a-z-]*)/.exec(first)?.[1] ?? 'other';
const cache = join(__dirname, 'compiled', large ? `${kind}-${large}` : kind);

requireCompiled(join(__dirname, 'main.cjs'), cache, (name) => import(name));
