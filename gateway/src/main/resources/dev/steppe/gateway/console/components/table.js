// Tables, and two ways to show a long list a page at a time.

import { getPage } from '../core/api.js';
import { h } from '../core/dom.js';
import { number } from '../core/format.js';
import { parameter, recall, remember, updateQuery } from '../core/router.js';
import { searchBox } from './fields.js';
import { emptyState, resourceView } from './states.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const PAGE_SIZE = 50;

/** @template T @param {(Column<T> | false)[]} columns @param {T[]} rows @param {(row: T) => string} [keyOf] */
export function table(columns, rows, keyOf) {
  const shown = columns.filter((column) => column !== false);
  return h('div.scroller', h('table',
    h('thead', h('tr', shown.map(([label, , classes]) => h('th', { scope: 'col', class: classes }, label || h('span.unseen', 'Actions'))))),
    h('tbody', rows.map((row) => h('tr', { key: keyOf?.(row) }, shown.map(([label, cell, classes]) => h('td', { class: classes, 'data-label': label }, cell(row))))))));
}

/** @param {string} label @param {(() => unknown) | false} back @param {(() => unknown) | false} forward */
function pager(label, back, forward) {
  return (back || forward) && h('nav.pager', { 'aria-label': 'Pages' },
    h('span.muted', label),
    h('button', { disabled: !back, onclick: back }, 'Previous'),
    h('button', { disabled: !forward, onclick: forward }, 'Next'));
}

/** Paginates a list that is already loaded. */
export class ClientPagination {
  #page;

  /** @param {string} name tells the lists of one page apart */
  constructor(name, size = PAGE_SIZE) {
    this.key = `page of ${name}`;
    this.size = size;
    this.#page = recall(this.key, 0);
  }

  reset() {
    this.#goTo(0);
  }

  /** @param {number} page */
  #goTo(page) {
    this.#page = page;
    remember(this.key, page);
  }

  /** @template T @param {T[]} all @param {(rows: T[]) => Child} view */
  view(all, view) {
    this.#page = Math.max(0, Math.min(this.#page, Math.ceil(all.length / this.size) - 1));
    const from = this.#page * this.size;
    const to = Math.min(all.length, from + this.size);
    const label = `${number(from + 1)}–${number(to)} of ${number(all.length)}`;
    return [view(all.slice(from, to)), pager(label, from > 0 && (() => this.#goTo(this.#page - 1)), to < all.length && (() => this.#goTo(this.#page + 1)))];
  }
}

/**
 * Paginates and filters through the API, so that a list of any length costs the browser the same.
 * @template T
 */
export class ServerPagination {
  /** @type {string[]} */
  #tokens;
  /** @type {number | undefined} */
  #debounce;

  /** @param {LiveData} live @param {string} path @param {() => Query} query @param {number} size */
  constructor(live, path, query, size = PAGE_SIZE) {
    this.key = `page of ${path}`;
    this.#tokens = recall(this.key, []);
    /** @type {Resource<{rows: T[], next: string | null}>} */
    this.resource = live.read(path, () => getPage(path, { ...query(), per_page: size, next_token: this.#tokens.at(-1) }));
  }

  /** Starts again with another query, once the user has paused. */
  reset() {
    this.#tokens = [];
    remember(this.key, []);
    clearTimeout(this.#debounce);
    this.#debounce = setTimeout(() => this.resource.refresh(), 150);
  }

  controls() {
    const next = this.resource.value?.next;
    /** @param {string[]} tokens */
    const goToPage = (tokens) => () => {
      this.#tokens = tokens;
      remember(this.key, tokens);
      return this.resource.refresh();
    };
    const back = this.#tokens.length > 0 && goToPage(this.#tokens.slice(0, -1));
    const forward = next ? goToPage([...new Set([...this.#tokens, next])]) : false;
    return pager(`Page ${this.#tokens.length + 1}`, back, forward);
  }
}

/**
 * A list's filters, which live in the address.
 * @param {string[]} names
 * @param {() => void} changed
 */
export function addressFilters(names, changed) {
  const values = Object.fromEntries(names.map((name) => [name, parameter(name)]));
  /** @param {string} name @returns {(value: string) => void} */
  const set = (name) => (value) => {
    values[name] = value;
    updateQuery(values);
    changed();
  };
  return { values, set };
}

/**
 * A loaded list in pages, with a box that filters it by text.
 * @template T
 * @param {{id: string, label: string, textOf: (row: T) => string, columns: () => (Column<T> | false)[], none: Child}} options
 * @returns {(resource: {value?: T[], error?: Failure}) => Child}
 */
export function searchableTable({ id, label, textOf, columns, none }) {
  const pages = new ClientPagination(id);
  const { values, set } = addressFilters(['search'], () => pages.reset());
  /** @param {T[]} all */
  const list = (all) => {
    const found = all.filter((row) => textOf(row).toLowerCase().includes(values.search.trim().toLowerCase()));
    return found.length ? pages.view(found, (rows) => table(columns(), rows, textOf)) : all.length ? emptyState('Nothing matches', 'Try a shorter search.') : none;
  };
  return (resource) => [
    h('div.row.filters', searchBox(label, values.search, set('search'))),
    h('div.card', { id }, resourceView(resource, list)),
  ];
}
