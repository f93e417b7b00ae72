// The key-value store, one folder at a time.

import { AsyncAction } from '../components/action.js';
import { confirmButton, openDialog, openForm } from '../components/dialog.js';
import { field, textArea } from '../components/fields.js';
import { card, notice } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { ClientPagination, table } from '../components/table.js';
import { changedMeanwhile, get, nullIfMissing, remove, request, segments } from '../core/api.js';
import { h } from '../core/dom.js';
import { fromBase64, toBase64 } from '../core/format.js';
import { may } from '../core/rights.js';
import { parameter, paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/** @param {string} key */
const routeOf = (key) => `/v1/steppe/kv/${segments(key)}`;

/**
 * A write that loses its check-and-set is answered with `false`.
 * @param {Promise<Response>} call
 */
async function checked(call) {
  if (!(await (await call).json())) {
    throw changedMeanwhile();
  }
}

/** @param {Api.KeyValue} pair one that has no index is new */
function openKeyDialog({ Key, Value, Flags, ModifyIndex }) {
  const original = new TextDecoder('utf-8', { ignoreBOM: true }).decode(fromBase64(Value ?? ''));
  const typed = { key: Key, value: original };
  // A text area would change bytes that are not plain text, and the browser a number that is too large.
  const intact = toBase64(original) === (Value ?? '') && !original.includes('\r') && Number.isSafeInteger(Flags);
  if (ModifyIndex && !(intact && may('key:write', '*', Key))) {
    return openDialog(Key, () => h('div.stacked', !intact && notice('info', 'This value cannot be edited here without changing it. Use steppe kv put.'), h('pre.listing', { tabindex: 0 }, original)));
  }
  const view = () => [
    !ModifyIndex && field('Key', { name: 'key', required: true, autofocus: true }, typed.key, (text) => (typed.key = text)),
    textArea('Value', { name: 'value' }, typed.value, (text) => (typed.value = text)),
  ];
  openForm({ title: ModifyIndex ? Key : 'Add a key', label: 'Save', done: 'The key is saved.' }, view, () =>
    checked(request(routeOf(typed.key), { method: 'PUT', text: typed.value, query: { cas: ModifyIndex, flags: Flags } })));
}

/** @param {LiveData} live @returns {() => Child} */
export function keysTab(live) {
  const folder = parameter('folder');
  /** @type {Resource<string[]>} */
  const keys = live.read(`keys in ${folder}`, async () => (await get(routeOf(folder), { keys: true, separator: '/' }).catch(nullIfMissing)) ?? []);
  const opening = new AsyncAction();
  const pages = new ClientPagination('keys', 25);
  /** @param {string} prefix @param {string} label */
  const folderLink = (prefix, label) => h('a.strong', { href: paths.variables({ tab: 'keys', folder: prefix }) }, label);
  /** @param {string} key */
  const buttons = (key) => h('span.row.end',
    h('button', { 'aria-label': `Open ${key}`, onclick: () => opening.run(async () => openKeyDialog((await get(routeOf(key)))[0])) }, 'Open'),
    may('key:write', '*', key) && confirmButton('Delete', { question: `Delete ${key}?`, effect: 'Its value is gone for good.', done: 'The key is deleted.', danger: true }, () => remove(routeOf(key))));
  /** @param {string} key */
  const isFolder = (key) => key.endsWith('/') && key !== folder;
  const parts = folder.split('/').slice(0, -1);

  return () => card({
    id: 'keys',
    title: h('span.trail', folderLink('', 'Keys'), parts.map((name, at) => folderLink(`${parts.slice(0, at + 1).join('/')}/`, name))),
    aside: may('key:write') && h('button.primary', { onclick: () => openKeyDialog({ Key: folder, Value: '', Flags: 0, ModifyIndex: 0 }) }, 'Add a key'),
  }, opening.failure(), resourceView(keys, (all) => (all.length
    ? pages.view(all, (rows) => table([
      ['Key', (key) => (isFolder(key) ? folderLink(key, key.slice(folder.length)) : key.slice(folder.length) || key)],
      ['', (key) => !isFolder(key) && buttons(key), 'number'],
    ], rows, (key) => key))
    : emptyState('No keys', 'None exists here, or none that your token may read.'))));
}
