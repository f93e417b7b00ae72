// The header, dialog and toasts around every page.

import { dialogView } from '../components/dialog.js';
import { notice } from '../components/layout.js';
import { toastView } from '../components/toast.js';
import { h } from '../core/dom.js';
import { may } from '../core/rights.js';
import { currentLocation, paths } from '../core/router.js';
import { accountLink } from './account.js';
import { openSearch } from './search.js';
import { showShortcuts } from './shortcuts.js';
import { isDark, switchTheme } from './theme.js';

/** @import { LiveData } from '../core/live.js' */

/**
 * A section is offered to a token that has its capability, if it names one.
 * @type {[name: Exclude<keyof typeof paths, 'job' | 'allocation' | 'node'>, label: string, capability?: string][]}
 */
const SECTIONS = [
  ['overview', 'Overview'], ['jobs', 'Jobs'], ['nodes', 'Nodes'], ['services', 'Services'], ['variables', 'Variables'], ['volumes', 'Volumes'],
  ['namespaces', 'Namespaces'], ['access', 'Access', 'management'], ['servers', 'Servers'],
];

const CONNECTION = {
  live: ['good', 'Live', 'This page follows the event stream.'],
  polling: ['info', 'Polling', 'The event stream is refused, so this page asks every few seconds.'],
  leaderless: ['bad', 'No leader', 'The schedulers have no leader. Tasks keep running, but nothing can change. Trying again…'],
  offline: ['bad', 'Offline', 'The cluster does not answer, so what you see may be out of date. Trying again…'],
};

const ICONS = {
  search: 'M11 4a7 7 0 1 0 0 14a7 7 0 0 0 0-14M16 16l5 5',
  moon: 'M20 14.5A8.5 8.5 0 0 1 9.5 4a8.5 8.5 0 1 0 10.5 10.5',
  sun: 'M12 8a4 4 0 1 0 0 8a4 4 0 0 0 0-8M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5',
  keys: 'M3 6h18v12H3zM7 10h0M12 10h0M17 10h0M8 14h8',
};

/** @param {keyof typeof ICONS} name */
const icon = (name) => h('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, h('path', { d: ICONS[name] }));

/** @param {keyof typeof ICONS} name @param {string} label @param {() => void} onclick @param {string} [classes] */
const iconButton = (name, label, onclick, classes) => h('button.plain', { class: classes, title: label, 'aria-label': label, onclick }, icon(name));

/** @param {{path: string, section: string, live: LiveData, page: Page}} current */
export function frame({ path, section, live, page }) {
  const [tone, label, meaning] = CONNECTION[live.status];
  const { region } = currentLocation();
  return [
    h('button.skip', { onclick: () => document.getElementById('content')?.focus() }, 'Skip to the content'),
    h('header.top',
      h('a.brand', { href: paths.overview() }, h('img', { src: '/ui/static/logo.svg', alt: '', width: 26, height: 26 }), 'Steppe'),
      h('nav', { 'aria-label': 'Main' }, SECTIONS.filter(([, , capability]) => !capability || may(capability)).map(([name, text]) =>
        h('a', { key: name, href: paths[name](), 'aria-current': name === section && 'page' }, text))),
      h('div.row.tools',
        region && h('a.badge.info', { href: paths.overview(), title: 'The region on screen' }, region),
        h('span.connection', { class: tone, title: meaning }, label),
        h('button.search', { onclick: openSearch, 'aria-label': 'Search' }, icon('search'), h('kbd.wide', '/')),
        iconButton('keys', 'Keyboard shortcuts', showShortcuts, 'wide'),
        iconButton(isDark() ? 'sun' : 'moon', 'Switch between light and dark', switchTheme),
        accountLink(section))),
    h('main', { id: 'content', tabindex: -1 }, tone === 'bad' && notice('bad', meaning), h('div.stacked', { key: path }, page.view())),
    dialogView(),
    toastView(),
  ];
}
