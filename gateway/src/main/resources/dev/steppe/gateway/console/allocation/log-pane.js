const MOST_CHARACTERS = 500_000;
const NEAR_END_PX = 40;

/** A terminal's colour and cursor codes, which would show as litter. */
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

/** Text that grows at its end. It owns its element, so that a new line costs no redraw and a selection lasts. */
export class LogPane {
  element = Object.assign(document.createElement('pre'), { id: 'log', className: 'log', tabIndex: 0, ariaLabel: 'Log' });

  #waiting = '';
  #length = 0;

  clear() {
    this.element.replaceChildren();
    this.#waiting = '';
    this.#length = 0;
  }

  append(text) {
    if (!this.#waiting) {
      requestAnimationFrame(() => this.#flush());
    }
    this.#waiting = (this.#waiting + text).slice(-MOST_CHARACTERS);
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
    while (this.#length > MOST_CHARACTERS) {
      this.#length -= element.firstChild.length;
      element.firstChild.remove();
    }
    if (atEnd) {
      this.toEnd();
    }
  }
}
