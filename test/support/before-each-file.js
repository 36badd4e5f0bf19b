import { aroundAll } from 'vitest';
import { beginPart } from './processes.js';

const endProcesses = beginPart();

// Unlike an `afterAll`, this runs even when another hook has failed.
aroundAll((runFile) => runFile().finally(endProcesses));
