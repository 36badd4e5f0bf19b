import type { Settings } from '../config/settings.ts';
import { bindGrant } from '../grants/changes.ts';
import { type KeyLine, keyLines } from '../grants/key-check.ts';
import { listGrants } from '../grants/store.ts';
import { hasCode } from '../protocol/errors.ts';
import { type Check, type Diagnosis, errorFrom, FIX_STEP, warning } from './finding.ts';

export function checkGrantInForce(grant: string | null): Check {
  const passed = grant ? `"${grant}" is in force` : 'none is in force, so this login has every profile and permission';
  return { subject: 'Grant', passed, findings: [] };
}

export function checkKeyLines(settings: Settings): Check {
  const check = { subject: 'Keys', passed: "each grant's line is bound to that grant and its key" };
  try {
    const lines = keyLines(settings, listGrants(settings).grants);
    return { ...check, findings: lines.flatMap((line) => diagnoseLine(settings, line)) };
  } catch (thrown) {
    if (!hasCode(thrown, 'bad_settings')) throw thrown;
    return { ...check, findings: [errorFrom(thrown)] };
  }
}

function diagnoseLine(settings: Settings, { file, number, name, isBound, isStray }: KeyLine): Diagnosis[] {
  if (isStray) {
    const cause = `Line ${number} of ${file} names the grant "${name}", but fits no grant that can be read.`;
    return [
      warning(
        'key_line_stray',
        cause,
        'Delete that line, unless it is that of a broken grant which you mean to correct.',
      ),
    ];
  }
  if (isBound) return [];
  const cause = `The line for "${name}" in ${file} is bound only to that name.`;
  return [warning('key_line_unbound', cause, FIX_STEP, () => bindGrant(settings, name, file))];
}
