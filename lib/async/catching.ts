import { hasCode, messageOf } from '../protocol/errors.ts';

/** The two ways to go on after a failure. Neither loses it: `--verbose` shows each one. */

/** An error code, of the bridge or of the system, or a pattern for the words of an error that has no code. */
export type FailureKind = string | RegExp;

let show: ((line: string) => void) | undefined;

/** For `.catch()`, where only these kinds of failure are expected. They give undefined, and any other is thrown. */
export function ignoring(...kinds: [FailureKind, ...FailureKind[]]): (error: unknown) => undefined {
  return (error) => {
    if (!isKind(error, ...kinds)) throw error;
    show?.(messageOf(error));
    return undefined;
  };
}

/**
 * For `.catch()` on work that nobody waits for, and on clean-up that must not hide an earlier error. No caller could
 * act on such a failure, whatever its kind. `what` names the work: "closing the prompt".
 */
export function noting(what: string): (error: unknown) => undefined {
  return (error) => {
    show?.(`${what}: ${messageOf(error)}`);
    return undefined;
  };
}

export function isKind(error: unknown, ...kinds: FailureKind[]): boolean {
  return kinds.some((kind) => (typeof kind === 'string' ? hasCode(error, kind) : kind.test(messageOf(error))));
}

export function onSwallowed(listener: (line: string) => void): void {
  show = listener;
}

export function isShowingSwallowed(): boolean {
  return show !== undefined;
}

/** For a failure that another process swallowed. */
export function showSwallowed(line: string): void {
  show?.(line);
}
