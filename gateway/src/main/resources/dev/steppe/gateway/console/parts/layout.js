// The blocks that pages are laid out with.

import { h } from '../core/dom.js';
import { moment, relative } from '../core/format.js';

/** @param {{title: string, trail?: [string, string][], badges?: any, summary?: any, actions?: any}} parts */
export function heading({ title, trail = [], badges, summary, actions }) {
  return h('header.heading',
    h('div',
      trail.length > 0 && h('nav.trail', { 'aria-label': 'Breadcrumbs' }, trail.map(([label, href]) => h('a', { href }, label))),
      h('div.row', h('h1', title), badges),
      summary && h('p.muted', summary)),
    h('div.row', actions));
}

/** @param {{id: string, title: any, aside?: any, tone?: string}} parts */
export function card({ id, title, aside, tone }, ...content) {
  return h('section.card', { id, key: id, class: tone, 'aria-labelledby': `${id}-title` },
    h('header', h('h2.row', { id: `${id}-title` }, title), h('div.row', aside)),
    content);
}

/** @param {Record<string, string>} labels by name @param {(name: string) => string} hrefOf */
export function tabs(labels, selected, hrefOf) {
  return h('nav.tabs', { 'aria-label': 'Sections' },
    Object.entries(labels).map(([name, label]) => h('a', { href: hrefOf(name), 'aria-current': name === selected && 'page' }, label)));
}

/** @param {[string, any][]} pairs those without a value are left out */
export function facts(pairs) {
  return h('dl.facts', pairs.filter(([, value]) => value || value === 0).map(([name, value]) => h('div', h('dt', name), h('dd', value))));
}

export const when = (time) => h('time', { title: moment(time) }, relative(time));

/** @param {'good' | 'warn' | 'bad' | 'info'} tone */
export const notice = (tone, ...content) => h('div.notice', { class: tone, role: tone === 'bad' ? 'alert' : 'status' }, content);
