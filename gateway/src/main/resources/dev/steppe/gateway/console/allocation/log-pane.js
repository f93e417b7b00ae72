const MAX_CHARACTERS = 500_000;
const NEAR_END_PX = 40;

/** A terminal's colour and cursor codes, which the browser would print as text. */
// eslint-disable-next-line no-control-regex -- every such code starts with ESC
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

/** An append-only log view. It updates its own element, so that a new line needs no redraw and a selection survives. */
export class LogPane {
  element = Object.assign(document.createElement('pre'), { id: 'log', className: 'log', tabIndex: 0, role: 'group', ariaLabel: 'Log' });

  #waiting = '';
  #length = 0;

  clear() {
    this.element.replaceChildren();
    this.#waiting = '';
    this.#length = 0;
  }

  /** @param {string} text */
  append(text) {
    if (!this.#waiting) {
      requestAnimationFrame(() => this.#flush());
    }
    this.#waiting = (this.#waiting + text).slice(-MAX_CHARACTERS);
  }

  toEnd() {
    this.element.scrollTop = this.element.scrollHeight;
  }

  #flush() {
    const { element } = this;
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PX;
    const text = this.#waiting.replace(ESCAPES, '');
    this.#waiting = '';
    if (text) {
      element.append(text);
    }
    this.#length += text.length;
    const { scrollHeight, scrollTop } = element;
    while (this.#length > MAX_CHARACTERS && element.firstChild instanceof Text) {
      // A burst may be one node that holds nearly all, so only the excess is cut off.
      const excess = Math.min(this.#length - MAX_CHARACTERS, element.firstChild.length);
      this.#length -= excess;
      element.firstChild.deleteData(0, excess);
      if (!element.firstChild.length) {
        element.firstChild.remove();
      }
    }
    element.scrollTop = atEnd ? element.scrollHeight : scrollTop - (scrollHeight - element.scrollHeight);
  }
}
