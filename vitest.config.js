import { defineConfig } from 'vitest/config';

export const EVERY_FILE = {
  setupFiles: 'test/support/before-each-file.js',
  testTimeout: 90_000,
  hookTimeout: 90_000,
  expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 100 } },
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/before-the-run.js', 'test/support/build.js'],
    // A file keeps about one core busy, and often waits. So three at once fill two cores.
    maxWorkers: 3,
    // They start in the order of their names, so the short files fill the end of the run.
    projects: [
      { test: { ...EVERY_FILE, name: 'browser', include: ['test/e2e/**/*.test.js'], isolate: false } },
      { test: { ...EVERY_FILE, name: 'no browser', include: ['test/**/*.test.js'], exclude: ['test/e2e/**'] } },
    ],
  },
});
