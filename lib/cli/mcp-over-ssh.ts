import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { noting } from '../async/catching.ts';
import { StdioTransport } from '../gateway/stdio.ts';
import { RemoteTransport } from '../remote/mcp/transport.ts';
import type { SshContext } from './command.ts';

/** Serves MCP on stdio, from the gateway on another machine. */
export async function mcpOverSsh(
  options: { outputDir: string | undefined; grant: string | undefined },
  { host, words, signal }: SshContext,
): Promise<void> {
  const onStderr = (text: string) => process.stderr.write(text);
  const gateway = new RemoteTransport(host, withoutOutputDir(words), { ...options, signal, onStderr });
  const agent = new StdioTransport(process.stdin, process.stdout);
  const closed = new Promise<void>((resolve, reject) => {
    gateway.onerror = reject;
    gateway.onclose = resolve;
  });
  gateway.onmessage = (message) => void agent.send(message as JSONRPCMessage);
  agent.onmessage = (message) => void gateway.send(message).catch(noting('passing a message on'));

  await gateway.start();
  await agent.start();
  await Promise.race([agent.ended, closed]).finally(gateway.close);
}

/** It is a path on this machine, which the other one has no use for. */
function withoutOutputDir(words: readonly string[]): readonly string[] {
  const index = words.findIndex((word) => /^--(output-dir(=|$)|$)/.test(word));
  if (index < 0 || words[index] === '--') return words;
  return words.toSpliced(index, words[index] === '--output-dir' ? 2 : 1);
}
