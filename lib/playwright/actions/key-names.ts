/** The name that Playwright gives a key, and the others by which people and other tools know it. */
const NAMES: Record<string, string[]> = {
  Alt: ['option', 'opt', '⌥'],
  Control: ['ctrl', 'ctl', '⌃'],
  Meta: ['cmd', 'command', 'win', 'windows', 'super', '⌘'],
  Shift: ['⇧'],
  [process.platform === 'darwin' ? 'MetaLeft' : 'ControlLeft']: [
    'controlormeta',
    'cmdorctrl',
    'commandorcontrol',
    'mod',
  ],
  Enter: ['return', 'ret'],
  Escape: ['esc'],
  Space: ['spacebar'],
  Tab: [],
  Backspace: ['bksp'],
  Delete: ['del', 'forwarddelete'],
  Insert: ['ins'],
  Home: [],
  End: [],
  PageUp: ['pgup', 'prior'],
  PageDown: ['pgdn', 'pgdown', 'next'],
  ArrowUp: ['up', 'uparrow'],
  ArrowDown: ['down', 'downarrow'],
  ArrowLeft: ['left', 'leftarrow'],
  ArrowRight: ['right', 'rightarrow'],
  CapsLock: [],
  ContextMenu: ['menu', 'apps'],
  NumpadEnter: ['kpenter'],
  '+': ['plus'],
};

const BY_ALIAS = new Map(
  Object.entries(NAMES).flatMap(([name, others]) => [name.toLowerCase(), ...others].map((each) => [each, name])),
);

/** Splits a combination such as `ctrl+Return` or `Control++` into keys. A name that is not known stays as it is. */
export function parseKeys(combination: string): string[] {
  if (combination === ' ') return ['Space'];
  return combination
    .normalize()
    .split(/(?<=[^+])\+/)
    .map((given) => {
      const name = given.trim() || given;
      const alias = name.toLowerCase().replace(/(?<=.)[\s_-]/g, '');
      return BY_ALIAS.get(alias) ?? (/^f\d+$/.test(name) ? name.toUpperCase() : name);
    });
}
