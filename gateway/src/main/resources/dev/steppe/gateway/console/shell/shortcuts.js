// Keys that work on every page. None of them changes the cluster.

import { h } from '../core/dom.js';
import { go, paths } from '../core/router.js';
import { redraw } from '../core/screen.js';
import { closeDialog, openDialog } from '../parts/dialog.js';
import { table } from '../parts/table.js';
import { openSearch } from './search.js';
import { switchTheme } from './theme.js';

const SHORTCUTS = [
  ['/', 'Search', openSearch],
  ['g o', 'Go to the overview', () => go(paths.overview())],
  ['g j', 'Go to jobs', () => go(paths.jobs())],
  ['g n', 'Go to nodes', () => go(paths.nodes())],
  ['g s', 'Submit a job', () => go(paths.submit())],
  ['t', 'Switch between light and dark', switchTheme],
  ['?', 'Show these keys', showShortcuts],
];

export function showShortcuts() {
  openDialog('Keyboard', () => h('div.stacked',
    table([['Keys', ([keys]) => h('span.row.tight', keys.split(' ').map((key) => h('kbd', key)))], ['Action', ([, label]) => label]], SHORTCUTS),
    h('footer', h('button', { onclick: closeDialog, autofocus: true }, 'Close'))));
}

export function listenForShortcuts() {
  let previous = '';
  document.addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest('input, textarea, select, dialog[open]')) {
      return;
    }
    const [, , act] = SHORTCUTS.find(([keys]) => keys === `${previous} ${event.key}` || keys === event.key) ?? [];
    previous = event.key;
    if (act) {
      event.preventDefault();
      act();
      redraw();
    }
  });
}
