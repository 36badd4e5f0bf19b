import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/home.js';

const PURE = ['async', 'policy', 'protocol'];
/** A folder may import only from a later layer, or from its own. Every folder not named is a capability. */
const LAYERS = [
  ['cli'],
  'capabilities',
  ['debugger'],
  ['link'],
  ['browsers'],
  ['pipeline'],
  ['config'],
  ['system'],
  PURE,
];

const folderOf = (file) => file.split('/')[1];
const layerOf = (folder) => Math.abs(LAYERS.findIndex((layer) => Array.isArray(layer) && layer.includes(folder)));

const imports = ['lib', 'extension-patch']
  .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((file) => join(top, file)))
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) =>
    [...readFileSync(join(ROOT, file), 'utf8').matchAll(/(?:\bfrom |\bimport[ (])'([^']+)'/g)].map(([, specifier]) => ({
      file,
      specifier,
      from: folderOf(file),
      to: specifier.startsWith('.') ? folderOf(relative(ROOT, join(ROOT, dirname(file), specifier))) : undefined,
    })),
  );
const inExtension = ({ from }) => ['guard', 'pages'].includes(from);
const named = (list) => list.map(({ file, specifier }) => `${file} imports ${specifier}`);

test('imports point one way, from the commands down to the pure folders', () => {
  expect(imports.length).toBeGreaterThan(500);
  const upward = imports.filter((each) => each.to && !inExtension(each) && layerOf(each.to) < layerOf(each.from));
  expect(named(upward)).toEqual([]);
});

test('no capabilities depend on each other in a circle', () => {
  const edges = imports.filter(
    (each) => each.to && each.to !== each.from && layerOf(each.to) === 1 && !inExtension(each),
  );
  const reaches = (from, goal, seen = new Set()) =>
    from === goal ||
    (!seen.has(from) && edges.some((edge) => edge.from === from && reaches(edge.to, goal, seen.add(from))));
  expect(named(edges.filter(({ from, to }) => reaches(to, from)))).toEqual([]);
});

test('the pure folders and the extension import nothing of Node', () => {
  const isAllowed = ({ from, to, specifier }) =>
    /^(?:zod$|devtools-protocol\b)/.test(specifier) ||
    PURE.includes(to) ||
    (inExtension({ from }) && inExtension({ from: to }));
  expect(named(imports.filter((each) => (PURE.includes(each.from) || inExtension(each)) && !isAllowed(each)))).toEqual(
    [],
  );
});

test('only the adapter loads Playwright', () => {
  const loadsIt = (file) =>
    /^import (?!type )[^;]*'@?playwright|\('@?playwright/m.test(readFileSync(join(ROOT, file), 'utf8'));
  const loaders = imports.filter(
    ({ from, file, specifier }) => from !== 'playwright' && /playwright-core/.test(specifier) && loadsIt(file),
  );
  expect(named(loaders)).toEqual([]);
});
