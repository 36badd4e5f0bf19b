import type { ParamsOf, RequestName, ResultOf } from '../../../lib/protocol/messages.ts';
import type { Session } from '../sessions/session.ts';

/** What answers each of these requests of a session. One that gives nothing is answered with `{}`. */
export type Handlers<Names extends RequestName> = {
  [Name in Names]: (session: Session, params: ParamsOf<Name>) => Promise<ResultOf<Name> | undefined> | Promise<void>;
};
