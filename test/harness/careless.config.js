import { EVERY_FILE } from '../../vitest.config.js';

/** The suite's own settings, but for the build, which would replace dist/ under the tests that are running. */
export default {
  test: { ...EVERY_FILE, globalSetup: 'test/support/before-the-run.js', include: ['test/harness/careless.fixture.js'] },
};
