export { beginRun as setup } from './processes.js';
