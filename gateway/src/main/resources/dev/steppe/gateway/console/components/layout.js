// The blocks that pages are laid out with.

import { h } from '../core/dom.js';
import { dateTime, timeAgo } from '../core/format.js';
import { parameter } from '../core/router.js';

/** @param {{title: string, trail?: Breadcrumb[], badges?: Child, summary?: Child, actions?: Child}} options */
export function heading({ title, trail = [], badges, summary, actions }) {
  return h('header.heading',
    h('div',
      trail.length > 0 && h('nav.trail', { 'aria-label': 'Breadcrumbs' }, trail.map(([label, href]) => h('a', { href }, label))),
      h('div.row', h('h1', title), badges),
      summary && h('p.muted', summary)),
    h('div.row', actions));
}

/** @param {{id: string, title: Child, aside?: Child, tone?: string | false}} options @param {...Child} content */
export function card({ id, title, aside, tone }, ...content) {
  return h('section.card', { id, key: id, class: tone, 'aria-labelledby': `${id}-title` },
    h('header', h('h2.row', { id: `${id}-title` }, title), h('div.row', aside)),
    content);
}

/**
 * The tab that the address names, or else the first.
 * @template T
 * @param {[name: string, label: string, create: T][]} all
 * @param {(tab: string) => string} hrefOf
 */
export function chosenTab(all, hrefOf) {
  const [name, , create] = all.find(([candidate]) => candidate === parameter('tab')) ?? all[0];
  /** @param {(name: string) => boolean} [offered] */
  const bar = (offered = () => true) => h('nav.tabs', { 'aria-label': 'Sections' }, all.filter(([other]) => other === name || offered(other)).map(([other, label]) =>
    h('a', { key: other, href: hrefOf(other), 'aria-current': other === name && 'page' }, label)));
  return { name, create, bar };
}

/**
 * Lists pairs of a name and a value. A pair without a value is left out.
 * @param {Child[][]} pairs
 */
export function definitionList(pairs) {
  return h('dl.facts', pairs.filter(([, value]) => value || value === 0).map(([name, value]) => h('div', h('dt', name), h('dd', value))));
}

/** @param {Api.Time} time */
export const relativeTime = (time) => h('time', { title: dateTime(time) }, timeAgo(time));

/** @param {'good' | 'warn' | 'bad' | 'info'} tone @param {...Child} content */
export const notice = (tone, ...content) => h('div.notice', { class: tone, role: tone === 'bad' ? 'alert' : 'status' }, content);
