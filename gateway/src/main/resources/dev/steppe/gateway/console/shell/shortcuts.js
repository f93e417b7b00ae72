// Keys that work on every page. None of them changes the cluster.

import { closeDialog, openDialog } from '../components/dialog.js';
import { table } from '../components/table.js';
import { h } from '../core/dom.js';
import { navigate, paths } from '../core/router.js';
import { redraw } from '../core/screen.js';
import { openSearch } from './search.js';
import { switchTheme } from './theme.js';

/** @type {[keys: string, label: string, action: () => void][]} */
const SHORTCUTS = [
  ['/', 'Search', openSearch],
  ['g o', 'Go to the overview', () => navigate(paths.overview())],
  ['g j', 'Go to jobs', () => navigate(paths.jobs())],
  ['g n', 'Go to nodes', () => navigate(paths.nodes())],
  ['g s', 'Submit a job', () => navigate(paths.submit())],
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
    const typing = event.target instanceof Element && event.target.closest('input, textarea, select, dialog[open], .editor');
    if (event.ctrlKey || event.metaKey || event.altKey || typing) {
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
