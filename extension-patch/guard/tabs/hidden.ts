import { OriginMatcher } from '../../../lib/policy/origins.ts';

const matchers = new WeakMap<readonly string[], OriginMatcher>();

/** The matcher for a session's policy or a tab's keeping. Each list is compiled once. */
export function hiddenOriginsOf({ hidden }: { hidden: readonly string[] }): OriginMatcher {
  const matcher = matchers.get(hidden) ?? new OriginMatcher(hidden);
  matchers.set(hidden, matcher);
  return matcher;
}
