/** These draw their text themselves, often only the lines in view, and take keys through a field that is hidden. */
export const CODE_EDITORS = '.monaco-editor, .CodeMirror, .cm-editor, .ace_editor';
