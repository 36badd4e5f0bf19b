import { createInterface } from 'node:readline/promises';
import { untilAborted } from '../async/waiting.ts';
import { BridgeError } from '../protocol/errors.ts';

/** The categories that `--block` names, or else the person's answer. There is no silent default. */
export async function chooseCategories(
  known: readonly string[],
  given: string | undefined,
  signal: AbortSignal,
): Promise<string[]> {
  if (given !== undefined) return categoriesIn(given, known);
  if (!process.stdin.isTTY) {
    const cause = 'There is no terminal to ask which categories of site to block.';
    throw new BridgeError('bad_usage', cause, `Add --block with all, none, or some of: ${known.join(', ')}.`);
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<never>((_, reject) => {
    terminal.once('close', () => reject(new BridgeError('cancelled', 'Nothing was changed.', 'Run it again.')));
  });
  try {
    for (;;) {
      const question = `Which sites should agents never see?\n  ${known.join(', ')}\nType some, all or none [all]: `;
      const answer = await untilAborted(Promise.race([closed, terminal.question(question)]), signal);
      try {
        return categoriesIn(answer.trim() || 'all', known);
      } catch (error) {
        if (!(error instanceof BridgeError)) throw error;
        process.stderr.write(`${error.message}\n`);
      }
    }
  } finally {
    terminal.close();
  }
}

function categoriesIn(text: string, known: readonly string[]): string[] {
  const words = [...new Set(text.toLowerCase().match(/[^\s,;]+/g) ?? [''])];
  if (String(words) === 'none') return [];
  if (String(words) === 'all') return [...known];
  const unknown = words.find((word) => !known.includes(word));
  if (unknown === undefined) return words;
  const remedy = `Use all, none, or some of: ${known.join(', ')}.`;
  throw new BridgeError('bad_usage', `${JSON.stringify(unknown)} is not a category.`, remedy);
}
