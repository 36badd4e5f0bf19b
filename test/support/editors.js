import { libraryPage } from './work-desk.js';

const BOX = '<div id=box style="width:600px;height:200px;border:1px solid"></div><button>Elsewhere</button>';

/** One page with real editors from npm. `?<name>` chooses one, and `editor.get()` and `editor.set()` use its own API. */
export const EDITORS_PAGE = libraryPage(
  BOX,
  `
  import CodeMirror5 from 'codemirror5';
  import 'codemirror5/lib/codemirror.css';
  import 'codemirror5/mode/python/python.js';
  import 'codemirror5/addon/edit/closebrackets.js';
  import { basicSetup, EditorView as CodeMirror6 } from 'codemirror';
  import { python } from '@codemirror/lang-python';
  import { baseKeymap } from 'prosemirror-commands';
  import { history, undo } from 'prosemirror-history';
  import { keymap } from 'prosemirror-keymap';
  import { schema } from 'prosemirror-schema-basic';
  import { EditorState } from 'prosemirror-state';
  import { EditorView as ProseMirror } from 'prosemirror-view';
  import 'prosemirror-view/style/prosemirror.css';

  const editors = {
    textarea() {
      box.innerHTML = '<textarea aria-label=Source></textarea>';
      const field = box.firstChild;
      return { get: () => field.value, set: (text) => { field.value = text } };
    },
    codemirror5() {
      const editor = CodeMirror5(box, { mode: 'python', autoCloseBrackets: true, lineNumbers: true, lineWrapping: true });
      editor.setSize(null, 200);
      return { get: () => editor.getValue(), set: (text) => editor.setValue(text), selected: () => editor.getSelection() };
    },
    codemirror6() {
      const height = CodeMirror6.theme({ '&': { height: '200px' } });
      const view = new CodeMirror6({ parent: box, extensions: [basicSetup, python(), height] });
      return {
        get: () => view.state.doc.toString(),
        set: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
        selected: () => view.state.sliceDoc(view.state.selection.main.from, view.state.selection.main.to),
      };
    },
    prosemirror() {
      const plugins = [history(), keymap({ 'Mod-z': undo }), keymap(baseKeymap)];
      const view = new ProseMirror(box, { state: EditorState.create({ schema, plugins }) });
      const between = (from, to) => view.state.doc.textBetween(from, to, '\\n', '\\n');
      const paragraph = (line) => schema.node('paragraph', null, line ? schema.text(line) : null);
      return {
        get: () => between(0, view.state.doc.content.size),
        set: (text) => view.dispatch(view.state.tr.replaceWith(0, view.state.doc.content.size, text.split('\\n').map(paragraph))),
        selected: () => between(view.state.selection.from, view.state.selection.to),
        shape: () => view.state.doc.toString(),
      };
    },
  };
  window.editor = editors[location.search.slice(1)]();`,
);

/** Monaco is a page of its own, for its size, and has only the features that act on a paste. `?context` has it take its keys through an EditContext. */
export const MONACO_PAGE = libraryPage(
  BOX,
  `
  import * as monaco from 'monaco-editor/editor';
  import 'monaco-editor/features/clipboard/register';
  import 'monaco-editor/features/dropOrPasteInto/register';
  import 'monaco-editor/features/indentation/register';
  import 'monaco-editor/languages/definitions/python/register';
  window.MonacoEnvironment = { getWorker: () => new Worker('data:text/javascript,') };
  const options = { language: 'python', editContext: location.search === '?context', minimap: { enabled: false } };
  const instance = monaco.editor.create(box, options);
  window.editor = {
    get: () => instance.getValue(),
    set: (text) => instance.setValue(text),
    selected: () => instance.getModel().getValueInRange(instance.getSelection()),
  };`,
);
