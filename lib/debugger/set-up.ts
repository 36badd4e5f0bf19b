import { asCommand, type CdpFields } from '../protocol/requests/cdp.ts';

/** The commands of which only the latest counts. */
const SETTINGS =
  /\.(?:enable|disable)$|^Emulation\.|^Network\.(?:emulate|set(?:Cache|Extra|UserAgent))|^Page\.set(?:Intercept|Lifecycle)|^Target\.setAutoAttach$/;

const ADD_SCRIPT = 'Page.addScriptToEvaluateOnNewDocument';
const REMOVE_SCRIPT = 'Page.removeScriptToEvaluateOnNewDocument';

interface Step {
  method: string;
  params: CdpFields;
  /** The browser's name for a script, which changes with each attachment. */
  identifier?: unknown;
}

/** A client's commands to one target whose effect lasts only as long as the debugger stays attached. */
export class SetUp {
  readonly worldNames = new Set<string>();
  /** In the order that they were last sent. A script's key is the client's name for it. */
  private readonly steps = new Map<string, Step>();
  private scripts = 0;

  has(method: string): boolean {
    return this.steps.has(method);
  }

  /** Gives a command's parameters as the browser is to have them. */
  translate(method: string, params: CdpFields): CdpFields {
    const script = method === REMOVE_SCRIPT ? this.steps.get(String(params.identifier)) : undefined;
    return script ? { identifier: script.identifier } : params;
  }

  /** Takes a command that has succeeded, and gives its result as the client is to have it. */
  note(method: string, params: CdpFields, result: CdpFields): CdpFields {
    const command = asCommand(method, params);
    switch (command.method) {
      case ADD_SCRIPT: {
        const identifier = `script-${++this.scripts}`;
        this.steps.set(identifier, { method, params, identifier: result.identifier });
        return { identifier };
      }
      case REMOVE_SCRIPT:
        this.steps.delete(String(command.params.identifier));
        break;
      case 'Runtime.addBinding':
        this.steps.set(`binding ${command.params.name}`, { method, params });
        break;
      case 'Runtime.removeBinding':
        this.steps.delete(`binding ${command.params.name}`);
        break;
      case 'Page.createIsolatedWorld':
        if (command.params.worldName) this.worldNames.add(command.params.worldName);
        break;
      default:
        if (!SETTINGS.test(method)) break;
        this.steps.delete(method);
        this.steps.set(method, { method, params });
    }
    return result;
  }

  async replay(send: (method: string, params: CdpFields) => Promise<CdpFields>): Promise<void> {
    const repeat = async (step: Step) => {
      step.identifier = (await send(step.method, step.params)).identifier;
    };
    await Promise.all([...this.steps.values()].map(repeat));
  }
}
