// A CodeMirror editor for HCL and JSON, which marks each mistake at its line.

import { loadLibrary } from '../core/library.js';
import { redraw } from '../core/screen.js';

/** @typedef {{Line: number, Text: string}} Mistake */

/** Enough of HCL to colour it, and JSON with it. */
const SYNTAX = {
  start: [
    { regex: /(?:#|\/\/).*/, token: 'comment' },
    { regex: /\/\*/, token: 'comment', next: 'comment' },
    { regex: /"(?:[^\\"]|\\.)*"?/, token: 'string' },
    { regex: /(?:true|false|null)\b/, token: 'atom' },
    { regex: /\d[\d.]*\b/, token: 'number' },
    { regex: /[\w-]+(?=\s*(?:"[^"]*"\s*)*\{)/, token: 'keyword' },
    { regex: /[\w-]+/, token: null },
    { regex: /[{[(]/, indent: true },
    { regex: /[}\])]/, dedent: true },
  ],
  comment: [{ regex: /.*?\*\//, token: 'comment', next: 'start' }, { regex: /.*/, token: 'comment' }],
  meta: { electricInput: /^\s*[}\]]$/ },
};

export class Editor {
  /** @type {CodeMirror.Editor | undefined} */
  #editor;
  /** @type {{clear: () => void}[]} */
  #marks = [];

  /** @param {{id: string, label: string, text: string, change: (text: string) => void}} options */
  constructor({ id, label, text, change }) {
    this.element = Object.assign(document.createElement('div'), { id, className: `editor ${id}` });
    this.ready = loadLibrary('codemirror.css', 'codemirror.js', 'codemirror-simple-mode.js', 'codemirror-brackets.js').then(() => {
      window.CodeMirror.defineSimpleMode('hcl', SYNTAX);
      const editor = window.CodeMirror(this.element, {
        value: text, mode: 'hcl', theme: 'steppe', lineNumbers: true, matchBrackets: true, screenReaderLabel: label,
        // Tab moves the focus, so that the keyboard is never trapped.
        extraKeys: { Tab: false, 'Shift-Tab': false },
      });
      editor.on('changes', () => {
        this.mark([]);
        change(editor.getValue());
        redraw();
      });
      Object.assign(editor.getScrollerElement(), { tabIndex: 0, role: 'group', ariaLabel: `${label}, to scroll` });
      new ResizeObserver(() => editor.refresh()).observe(this.element);
      this.#editor = editor;
    });
  }

  /** @param {string} text */
  async replace(text) {
    await this.ready;
    this.#editor?.setValue(text);
  }

  /** @param {Mistake[]} mistakes */
  mark(mistakes) {
    const editor = this.#editor;
    this.#marks.forEach((mark) => mark.clear());
    this.#marks = !editor ? [] : mistakes.filter(({ Line }) => Line > 0).flatMap(({ Line, Text }) => {
      const line = editor.addLineClass(Math.min(Line, editor.lineCount()) - 1, 'background', 'mark');
      const note = Object.assign(document.createElement('div'), { className: 'mistake', textContent: Text });
      note.dataset.line = String(Line);
      return [editor.addLineWidget(line, note), { clear: () => void editor.removeLineClass(line, 'background', 'mark') }];
    });
  }

  /** @param {number} line */
  reveal(line) {
    this.#editor?.focus();
    this.#editor?.setCursor(Math.max(0, line - 1));
    this.#editor?.scrollIntoView(null, 80);
  }
}
