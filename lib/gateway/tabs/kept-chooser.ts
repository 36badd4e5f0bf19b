import * as z from 'zod';
import { noting } from '../../async/catching.ts';
import { within } from '../../async/waiting.ts';
import { OpenChooser } from '../../debugger/file-chooser.ts';
import { BridgeError } from '../../protocol/errors.ts';
import type { KeptState } from '../../sessions/resumption.ts';
import type { Notices } from '../notices.ts';
import type { Connection } from './connection.ts';

const REOPEN_MS = 5000;

const Saved = z.object({ tabId: z.number(), chooser: OpenChooser });

/** A carrier is most likely to drop while a file travels, so the chooser that waits for the file outlives the process. */
export class KeptChooser implements KeptState {
  private inherited: z.infer<typeof Saved> | undefined;
  private connection: Connection | undefined;

  constructor(private readonly notices: Notices) {}

  save(): z.infer<typeof Saved> | undefined {
    const tabId = this.connection?.tabs.current;
    if (tabId === undefined) return this.inherited;
    const chooser = this.connection?.pages.openChooser(tabId);
    return chooser && { tabId, chooser };
  }

  restore(saved: unknown): void {
    this.inherited = Saved.safeParse(saved).data;
  }

  /** Opens the earlier process's chooser again, if there was one, and follows this connection's from then on. */
  async follow(connection: Connection): Promise<void> {
    const { inherited } = this;
    if (inherited && inherited.tabId === connection.tabs.current) {
      const onTimeout = () => new BridgeError('timed_out', 'The upload field is gone.', 'Click it again.');
      await within({ ms: REOPEN_MS, onTimeout }, async (signal) => {
        const view = await connection.recovery.view(inherited.tabId, signal);
        await view.reopenChooser(inherited.chooser, signal);
      }).catch((error) => {
        noting('opening a file chooser again')(error);
        this.notices.push('The file chooser closed while the link was down. Click the field, and upload again.');
      });
    }
    this.inherited = undefined;
    this.connection = connection;
  }
}
