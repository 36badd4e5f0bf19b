import { expect, test } from 'vitest';
import { EventFilter } from '../../lib/policy/cdp-events.ts';
import { OriginMatcher } from '../../lib/policy/origins.ts';

test("a context is forgotten when it ends, but another extension's stays withheld", () => {
  const origins = new OriginMatcher([]);
  const filter = new EventFilter(() => origins);
  const pass = (method, params) => filter.filter({ method, params });
  const namePages = () => filter.shown.check({ contextId: 1 }, undefined, origins);
  pass('Runtime.executionContextCreated', { context: { id: 1, origin: 'https://shop.test' } });
  pass('Runtime.executionContextCreated', { context: { id: 2, origin: 'chrome-extension://other' } });
  expect(namePages).not.toThrow();
  for (const executionContextId of [1, 2]) pass('Runtime.executionContextDestroyed', { executionContextId });
  expect(namePages).toThrow('Cannot find context');
  expect(pass('Runtime.consoleAPICalled', { executionContextId: 2 })).toBeUndefined();
});
