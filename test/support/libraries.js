import { join } from 'node:path';
import { ROOT, run } from './home.js';

/** The folder whose packages only the tests use. */
export const LIBRARIES = join(ROOT, 'test/libraries/');

// test/run.sh holds this lock while it installs them.
await run('flock', [LIBRARIES, 'true']);
