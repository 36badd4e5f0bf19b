import * as z from 'zod';
import { BridgeError } from '../../protocol/errors.ts';
import { defineTool, NO_FILES } from '../tool.ts';

export const ProfilesInput = z.strictObject({
  profile: z.string().trim().min(1).max(500).optional().describe('Part of the id, name or e-mail of the one to use'),
});

/** A call of it chooses between sessions, so profile-choice.ts answers it. Only a step of a batch gets here. */
export const profilesTool = defineTool({
  name: 'browser_profiles',
  title: 'List or switch profiles',
  description: 'List the browser profiles, or switch to one. Each has its own logins, tabs and refs.',
  input: ProfilesInput,
  capability: 'profiles',
  // Not read-only for a client, yet it needs no approval: each profile asks for what is done in it.
  effect: () => 'reads',
  needs: ['profiles'],
  files: NO_FILES,
  urls: [],
  masks: 'urls',
  choosesProfile: true,
  async run() {
    throw new BridgeError('bad_usage', 'A batch stays in one profile.', 'Call browser_profiles on its own.');
  },
});
