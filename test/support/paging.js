/** The page's text in the first marked block of a result. */
export function firstBlock(result) {
  return /<untrusted-page-content>\n(?:```\w*\n)?(.*?)(?:\n```)?\n<\/untrusted-page-content>/s.exec(result)[1];
}

/** Follows each note of a cut, as an agent would, and gives all the results. `args` go with an offset. */
export async function readOn(agent, first, args = {}) {
  const results = [first];
  for (;;) {
    const [, key, value, tool] = /^Cut .*Go on with (offset|id) (\d+) in browser_(\w+)/m.exec(results.at(-1)) ?? [];
    if (!tool) return results;
    results.push(await agent.call(tool, { ...(key === 'offset' && args), [key]: Number(value) }));
  }
}
