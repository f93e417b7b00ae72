// Variables. Values are secrets, so they are read only when one is opened, and shown only on request.

import { AsyncAction } from '../components/action.js';
import { confirmButton, openDialog, openForm } from '../components/dialog.js';
import { checkbox, field, searchBox } from '../components/fields.js';
import { relativeTime } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { addressFilters, ServerPagination, table } from '../components/table.js';
import { ApiError, changedMeanwhile, get, post, remove, segments, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { sortedEntries } from '../core/format.js';
import { may } from '../core/rights.js';

/** @import { LiveData } from '../core/live.js' */

/** @param {string} path */
const routeOf = (path) => `/v1/var/${segments(path)}`;

/** A conflict's reply is the other version, with its values. @param {Failure} error */
const explainConflict = (error) => Promise.reject(error.status === 409 ? changedMeanwhile() : error);

/** @param {Api.Variable} variable one that has no index is new */
function openVariableDialog({ Namespace, Path, Items, ModifyIndex }) {
  const typed = { namespace: Namespace, path: Path };
  const items = sortedEntries(Items);
  let revealed = !ModifyIndex;
  const writable = !ModifyIndex || may('variables:write', Namespace, Path);

  /** @param {[string, string]} item @param {number} at */
  const itemRow = (item, at) => h('div.item', { key: at },
    h('input', { 'aria-label': `Name ${at + 1}`, placeholder: 'Name', required: true, readonly: !writable, value: item[0], oninput: (event) => (item[0] = event.target.value) }),
    revealed
      ? h('textarea', { 'aria-label': `Value ${at + 1}`, placeholder: 'Value', rows: 1, spellcheck: 'false', readonly: !writable, value: item[1], oninput: (event) => (item[1] = event.target.value) })
      : h('span.muted', '••••••••'),
    writable && h('button.plain', { type: 'button', 'aria-label': `Remove item ${at + 1}`, onclick: () => items.splice(at, 1) }, '×'));
  const view = () => [
    !ModifyIndex && [
      field('Namespace', { name: 'namespace', required: true }, typed.namespace, (text) => (typed.namespace = text)),
      field('Path', { name: 'path', required: true, autofocus: true, placeholder: 'nomad/jobs/web' }, typed.path, (text) => (typed.path = text)),
    ],
    h('div.stacked.close', items.map(itemRow)),
    h('div.row',
      checkbox('Show the values', revealed, (checked) => (revealed = checked)),
      writable && h('button', { type: 'button', onclick: () => (revealed = Boolean(items.push(['', '']))) }, 'Add an item')),
  ];
  const save = async () => {
    if (new Set(items.map(([name]) => name)).size < items.length) {
      throw new ApiError(400, 'Two items have the same name.');
    }
    await post(routeOf(typed.path.trim()), { Items: Object.fromEntries(items) }, { namespace: typed.namespace.trim(), cas: ModifyIndex }).catch(explainConflict);
  };
  return writable ? openForm({ title: Path || 'Add a variable', label: 'Save', done: 'The variable is saved.' }, view, save) : openDialog(Path, () => h('div.stacked', view()));
}

/** @param {Api.Variable} variable */
const deleteButton = ({ Namespace: namespace, Path, ModifyIndex }) => may('variables:destroy', namespace, Path) && confirmButton('Delete', {
  question: `Delete ${Path}?`, effect: 'Its values are gone for good. Templates that read it wait until it exists again.', done: 'The variable is deleted.', danger: true,
}, () => remove(routeOf(Path), { namespace, cas: ModifyIndex }).catch(explainConflict));

/** @param {LiveData} live @returns {() => Child} */
export function variablesTab(live) {
  const { values: filters, set } = addressFilters(['prefix'], () => pages.reset());
  /** @type {ServerPagination<Api.Variable>} */
  const pages = new ServerPagination(live, v1`/vars`, () => ({ namespace: '*', prefix: filters.prefix.trim() }), 25);
  const opening = new AsyncAction();
  /** @param {Api.Variable} variable */
  const open = ({ Path, Namespace: namespace }) => opening.run(async () => openVariableDialog(await get(routeOf(Path), { namespace })));
  const add = () => openVariableDialog({ Namespace: 'default', Path: '', Items: { '': '' }, ModifyIndex: 0, ModifyTime: 0 });
  return () => [
    h('div.row.filters', searchBox('Paths that start with', filters.prefix, set('prefix')), may('variables:write') && h('button.primary', { onclick: add }, 'Add a variable')),
    opening.failure(),
    h('div.card', { id: 'variables-list' }, resourceView(pages.resource, ({ rows }) => [
      rows.length ? table([
        ['Path', (it) => h('b', it.Path)],
        ['Namespace', (it) => it.Namespace, 'wide'],
        ['Changed', (it) => relativeTime(it.ModifyTime), 'wide'],
        ['', (it) => h('span.row.end', may('variables:read', it.Namespace, it.Path) && h('button', { 'aria-label': `Open ${it.Path}`, onclick: () => open(it) }, 'Open'), deleteButton(it)), 'number'],
      ], rows, (it) => `${it.Namespace}/${it.Path}`) : emptyState('No variables', 'None exists here, or none that your token may list.'),
      pages.controls(),
    ])),
  ];
}
