import { expect, test } from 'vitest';
import { tagObjectIds, untagObjectIds } from '../../lib/debugger/object-ids.ts';

test('an id from an earlier attachment is refused, and one from this attachment goes through', () => {
  const call = (attachment) => tagObjectIds({ arguments: [{ objectId: '7.1.1' }] }, attachment);
  expect(untagObjectIds(call(2), 2)).toEqual({ arguments: [{ objectId: '7.1.1' }] });
  for (const earlier of [0, 1]) expect(() => untagObjectIds(call(earlier), 2)).toThrow('Cannot find context');
});

test("a property's object is tagged, and the page's own data is left as it is", () => {
  const property = (objectId) => ({ name: 'a', configurable: true, value: { objectId } });
  expect(tagObjectIds({ result: [property('7.1.2')] }, 1)).toEqual({ result: [property('7.1.2#1')] });
  const data = { result: { type: 'object', value: { objectId: 'order 12' } } };
  expect(tagObjectIds(data, 1)).toEqual(data);
});
