import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as FirstTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { BRIDGE } from './home.js';

/** A real MCP client of `browser-bridge <args>` on this machine. */
export function startAgent(home, args, { env, ...options } = {}) {
  return connectAgent({ command: BRIDGE, args, env: { ...home.env, ...env }, cwd: home.path }, options);
}

/** A real MCP client of `ssh host browser-bridge <args>`. */
export function startAgentOverSsh(sshd, args, { identity, ...options } = {}) {
  const line = [BRIDGE, ...args].map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
  return connectAgent({ command: 'ssh', args: sshd.sshArgs(line, identity) }, options);
}

/** `generation` 1 is the MCP SDK's first; `clientOptions` go to the client. */
export async function connectAgent(server, { generation = 2, name = 'test', clientOptions = {}, prepare } = {}) {
  const transport = new (generation === 1 ? FirstTransport : StdioClientTransport)({ ...server, stderr: 'pipe' });
  const client = new (generation === 1 ? FirstClient : Client)({ name, version: '1.0.0' }, clientOptions);
  const received = [];
  transport.stderr.on('data', (chunk) => received.push(String(chunk)));
  prepare?.(client);
  await client.connect(transport).catch((error) => Promise.reject(new Error(`${error.message}\n${received.join('')}`)));

  const agent = {
    client,
    pid: transport.pid,
    /** Everything that the agent has been sent so far, stderr included. */
    received: () => received.join('\n'),
    /** The same, and starts a new record. */
    takeReceived: () => received.splice(0).join('\n'),
    /** Calls `browser_<tool>`, and gives the result whether or not it is an error. */
    async try(tool, args = {}, options = undefined) {
      const params = { name: `browser_${tool}`, arguments: args };
      const result = await (generation === 1
        ? client.callTool(params, undefined, options)
        : client.callTool(params, options));
      received.push(JSON.stringify(result));
      const ofType = (type) => result.content.filter((part) => part.type === type);
      return {
        ...result,
        text: ofType('text')
          .map(({ text }) => text)
          .join('\n'),
        images: ofType('image'),
      };
    },
    /** Calls `browser_<tool>`, which must succeed, and gives its text. */
    async call(tool, args) {
      const { isError, text } = await agent.try(tool, args);
      if (isError) throw new Error(`browser_${tool} failed:\n${text}`);
      return text;
    },
    /** Selects the listed tab whose title or URL holds this text. */
    async select(part) {
      return agent.call('tabs', {
        action: 'select',
        index: indexOfTab(await agent.call('tabs', { action: 'list' }), part),
      });
    },
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    close: () => client.close(),
  };
  return agent;
}

/** The ref of the first element in a snapshot whose line holds this text. */
export function refOf(snapshot, part) {
  const ref = snapshot
    .split('\n')
    .find((line) => line.includes(part) && line.includes('[ref='))
    ?.match(/\[ref=(\w+)\]/)[1];
  if (!ref) throw new Error(`No element with ${part} in:\n${snapshot}`);
  return ref;
}

export function indexOfTab(list, part) {
  const line = list.split('\n').find((each) => /^- \d+:/.test(each) && each.includes(part));
  if (!line) throw new Error(`No tab with ${part} in:\n${list}`);
  return Number(line.match(/\d+/)[0]);
}
