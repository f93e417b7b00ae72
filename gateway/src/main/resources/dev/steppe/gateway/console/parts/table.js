// Tables, and two ways to show a long list a page at a time.

import { getPage } from '../core/api.js';
import { h } from '../core/dom.js';
import { number } from '../core/format.js';

const PAGE_SIZE = 50;

/**
 * @template T
 * @param {[string, (row: T) => any, string?][]} columns each a heading, a cell and classes. A narrow screen leaves out
 *   the class `wide`.
 * @param {T[]} rows
 * @param {(row: T) => string} [keyOf]
 */
export function table(columns, rows, keyOf) {
  const shown = columns.filter(Boolean);
  return h('div.scroller', h('table',
    h('thead', h('tr', shown.map(([label, , classes]) => h('th', { scope: 'col', class: classes }, label)))),
    h('tbody', rows.map((row) => h('tr', { key: keyOf?.(row) }, shown.map(([, cell, classes]) => h('td', { class: classes }, cell(row))))))));
}

function pager(label, back, forward) {
  return (back || forward) && h('nav.pager', { 'aria-label': 'Pages' },
    h('span.muted', label),
    h('button', { disabled: !back, onclick: back }, 'Previous'),
    h('button', { disabled: !forward, onclick: forward }, 'Next'));
}

/** Pages of a list that is all here. */
export class LocalPages {
  #page = 0;

  constructor(size = PAGE_SIZE) {
    this.size = size;
  }

  reset() {
    this.#page = 0;
  }

  /** @template T @param {T[]} all @param {(rows: T[]) => any} view */
  view(all, view) {
    this.#page = Math.max(0, Math.min(this.#page, Math.ceil(all.length / this.size) - 1));
    const from = this.#page * this.size;
    const to = Math.min(all.length, from + this.size);
    const label = `${number(from + 1)}–${number(to)} of ${number(all.length)}`;
    return [view(all.slice(from, to)), pager(label, from > 0 && (() => this.#page--), to < all.length && (() => this.#page++))];
  }
}

/** Pages that the API cuts and filters, so that a list of any length costs the browser the same. */
export class RemotePages {
  #tokens = [];
  #typing;

  /** @param {import('../core/live.js').Live} live @param {() => import('../core/api.js').Parameters} query */
  constructor(live, path, query, size = PAGE_SIZE) {
    this.resource = live.read(path, () => getPage(path, { ...query(), per_page: size, next_token: this.#tokens.at(-1) }));
  }

  /** Starts again with another query, once the user has paused. */
  reset() {
    this.#tokens = [];
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.resource.refresh(), 150);
  }

  controls() {
    const next = this.resource.value?.next;
    const turn = (tokens) => () => {
      this.#tokens = tokens;
      return this.resource.refresh();
    };
    const back = this.#tokens.length > 0 && turn(this.#tokens.slice(0, -1));
    const forward = next && turn([...new Set([...this.#tokens, next])]);
    return pager(`Page ${this.#tokens.length + 1}`, back, forward);
  }
}
