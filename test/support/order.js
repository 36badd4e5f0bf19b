import { BaseSequencer } from 'vitest/node';

const STAGES = [
  // Far longer than their size tells, so they would hold up the end of the run.
  /\/e2e\/.*(?:packaging|soak|noisy-tabs|dropped-link)\.test\.js$/,
  /\/e2e\/(?!work\/)/,
  // They need test/libraries, which test/run.sh installs while the others run.
  /\/e2e\/work\//,
  // Those with no browser are short, and fill the end.
  /./,
];

/** Within a stage the order is Vitest's: first the files that took longest last time, or else the largest. */
export class Order extends BaseSequencer {
  async sort(files) {
    const stageOf = ({ moduleId }) => STAGES.findIndex((stage) => stage.test(moduleId));
    return (await super.sort(files)).sort((one, other) => stageOf(one) - stageOf(other));
  }
}
