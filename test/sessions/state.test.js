import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guardOf, nextState } from '../../lib/sessions/state.ts';

const guard = fc.constantFrom('first link', 'second link');
const event = fc.oneof(
  { weight: 2, arbitrary: fc.record({ type: fc.constantFrom('resume_began', 'resume_ended') }) },
  {
    weight: 8,
    arbitrary: fc.record({ type: fc.constantFrom('joined', 'pause_changed'), guard, paused: fc.boolean() }),
  },
  { weight: 4, arbitrary: fc.record({ type: fc.constant('link_closed'), guard }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constantFrom('stopped', 'carrier_dropped') }) },
);

function atEachStep(check) {
  const run = (events) => {
    let state = { name: 'not_connected' };
    for (const each of events) {
      const next = nextState(state, each);
      check(state, each, next);
      state = next;
    }
  };
  fc.assert(fc.property(fc.array(event, { maxLength: 20 }), run), { seed: 11, numRuns: 300 });
}

const isFinal = ({ name }) => name === 'stopped' || name === 'disconnected';

test('a pause is lifted only on the word of the present guard', () =>
  atEachStep((before, event, after) => {
    if (before.name !== 'paused' || after.name === 'paused' || isFinal(after)) return;
    expect(event).toMatchObject({ paused: false, guard: guardOf(after) });
    expect(event.type === 'joined' || event.guard === guardOf(before)).toBe(true);
  }));

test('a session never holds a link that has closed', () =>
  atEachStep((_before, event, after) => {
    if (event.type === 'link_closed') expect(guardOf(after)).not.toBe(event.guard);
  }));

test('nothing brings back a session that is over for this process', () =>
  atEachStep((before, _event, after) => {
    if (isFinal(before)) expect(after).toBe(before);
  }));
