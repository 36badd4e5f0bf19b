import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Locator } from 'playwright-core';
import type { CodeWriter } from './internals/backend.ts';
import type { FileOutput, SnapshotRequest } from './page-view.ts';

interface FileTemplate {
  prefix: string;
  ext: string;
  suggestedFilename?: string | undefined;
}

interface ResolvedFile extends Omit<FileOutput, 'data'> {
  fileName: string;
  relativeName: string;
}

/**
 * Stands in for Playwright's response, so that what a tool says arrives as data and not as text to parse,
 * and so that Playwright reads and writes no file of its own choosing.
 */
export class Collector {
  readonly results: string[] = [];
  readonly errors: string[] = [];
  readonly files: FileOutput[] = [];
  snapshot: SnapshotRequest | undefined;
  private readonly unwritten = new Set<ResolvedFile>();
  private scratch: string | undefined;

  constructor(
    private readonly code: CodeWriter,
    private readonly pathOfInput: (name: string) => Promise<string>,
  ) {}

  addTextResult(text: string): void {
    this.results.push(text);
  }

  addError(text: string): void {
    this.errors.push(text);
  }

  addCode(code: string): void {
    this.code.addCode(code);
  }

  addAction(action: object): void {
    this.code.addAction(action);
  }

  setIncludeSnapshot(): void {
    this.snapshot = { explicit: false };
  }

  setIncludeFullSnapshot(fileName?: string, root?: Locator, depth?: number, boxes?: boolean): void {
    this.snapshot = { explicit: true, fileName, root, depth, boxes };
  }

  resolveClientFilename(name: string): Promise<string> {
    return this.pathOfInput(name);
  }

  async addResult(title: string, data: string | Buffer, template: FileTemplate): Promise<void> {
    if (typeof data === 'string' && !template.suggestedFilename) this.addTextResult(data);
    else this.files.push({ ...nameFile(template, title), data });
  }

  async resolveClientOutputFile(template: FileTemplate, title: string): Promise<ResolvedFile> {
    this.scratch ??= await mkdtemp(join(tmpdir(), 'browser-bridge-'));
    const file = nameFile(template, title);
    const resolved = {
      ...file,
      fileName: join(this.scratch, String(this.unwritten.size)),
      relativeName: basename(file.name),
    };
    this.unwritten.add(resolved);
    return resolved;
  }

  async addFileResult(file: ResolvedFile, data: string | Buffer): Promise<void> {
    this.unwritten.delete(file);
    this.files.push({ title: file.title, name: file.name, named: file.named, data });
  }

  /** One tool, for a binary response body, writes its file itself. */
  async finish(): Promise<void> {
    for (const file of this.unwritten) {
      if (!existsSync(file.fileName)) continue;
      await this.addFileResult(file, await readFile(file.fileName));
      this.results.splice(this.results.indexOf(file.relativeName), 1);
    }
    if (this.scratch) await rm(this.scratch, { recursive: true, force: true });
  }
}

function nameFile({ prefix, ext, suggestedFilename }: FileTemplate, title: string): Omit<FileOutput, 'data'> {
  const name = suggestedFilename || `${prefix}-${new Date().toISOString().replace(/[:.]/g, '-')}.${ext}`;
  return { title, name, named: Boolean(suggestedFilename) };
}
