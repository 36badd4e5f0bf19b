import { BridgeError } from '../../protocol/errors.ts';
import { Recent } from '../../system/recent.ts';
import type { Outcome, PagedCall } from '../outcome.ts';

const KEPT_RESTS = 100;
/** In characters of text and bytes of pictures. */
const KEPT_WEIGHT = 32 * 1024 * 1024;

/** What a result had no room for. It is masked already. */
export type Rest = Pick<Outcome, 'parts' | 'images'>;

/** Keeps what results have left out, so that the agent can read on and nothing is done or asked of a page again. */
export class Rests {
  private readonly kept = new Recent<Rest>({ entries: KEPT_RESTS, weight: { most: KEPT_WEIGHT, of: weightOf } });

  /** Gives the id by which browser_more knows it. */
  keep(rest: Rest): number {
    return this.kept.add(rest);
  }

  get(id: number): Rest {
    const rest = this.kept.at(id);
    if (rest) return rest;
    throw new BridgeError(
      'not_found',
      `The session no longer keeps a rest with id ${id}.`,
      'Look at the page before you repeat the call that gave it.',
    );
  }

  /** The rest that a call asks for, if its offset is where an earlier call with the same arguments stopped. */
  continuedBy(call: PagedCall): Rest | undefined {
    if (!call.args.offset) return undefined;
    const isContinued = ({ parts: [first, second] }: Rest) =>
      !second && first?.paging?.offset === call.args.offset && keyOf(first?.paging?.call) === keyOf(call);
    return this.kept.list().entries.findLast(({ item }) => isContinued(item))?.item;
  }

  /** Something has changed, so from now on an offset counts in a new reading. */
  outdate(): void {
    this.kept.mark();
  }

  /** The grant has changed, and may no longer allow what was read. */
  forget(): void {
    this.kept.clear();
  }
}

function keyOf(call: PagedCall | undefined): string {
  const args = Object.entries(call?.args ?? {}).filter(([name]) => name !== 'offset');
  return JSON.stringify([call?.tool, args.sort(([one], [other]) => one.localeCompare(other))]);
}

function weightOf({ parts, images = [] }: Rest): number {
  const weights = [...parts.map(({ text }) => text.length), ...images.map(({ data }) => data.length)];
  return weights.reduce((sum, weight) => sum + weight, 0);
}
