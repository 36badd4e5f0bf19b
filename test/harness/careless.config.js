import suite from '../../vitest.config.js';

/** The suite's own settings, but for the build, which would replace dist/ under the tests that are running. */
export default {
  test: {
    ...suite.test,
    include: ['test/harness/careless.fixture.js'],
    globalSetup: suite.test.globalSetup.filter((file) => !file.endsWith('/build.js')),
  },
};
