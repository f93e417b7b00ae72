// Which services may call which, in the mesh.

import { confirmButton, openForm } from '../components/dialog.js';
import { field, toggle } from '../components/fields.js';
import { card } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { ClientPagination, table } from '../components/table.js';
import { get, post, remove, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { may } from '../core/rights.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/** @param {string} service */
function openIntentionDialog(service) {
  const typed = { source: '', destination: service, Action: 'allow', Description: '' };
  const view = () => [
    field('From the service (* for any)', { name: 'source', required: true, autofocus: true }, typed.source, (text) => (typed.source = text)),
    field('To the service (* for any)', { name: 'destination', required: true }, typed.destination, (text) => (typed.destination = text)),
    h('div.row', toggle('Action', ['allow', 'deny'], typed.Action, (action) => (typed.Action = action))),
    field('Description (optional)', { name: 'description' }, typed.Description, (text) => (typed.Description = text)),
  ];
  openForm({ title: 'Add an intention', label: 'Add', done: 'The intention is added.' }, view, () =>
    post(v1`/steppe/intention/${typed.source.trim()}/${typed.destination.trim()}`, { Action: typed.Action, Description: typed.Description }, { create: true }));
}

/** @param {Api.Intention} intention */
const deleteButton = ({ Source, Destination }) => confirmButton('Delete', {
  question: `Delete the intention from ${Source} to ${Destination}?`,
  effect: 'A wider intention then decides. Without one, calls are refused if ACLs are on, and allowed if they are off.',
  done: 'The intention is deleted.',
  danger: true,
}, () => remove(v1`/steppe/intention/${Source}/${Destination}`));

/** @param {LiveData} live @param {string} service shows only those that bear on it, unless it is empty @returns {() => Child} */
export function intentionsPanel(live, service = '') {
  /** @type {Resource<Api.Intention[]>} */
  const intentions = live.read('intentions', () => get(v1`/steppe/intentions`));
  const pages = new ClientPagination('intentions', 25);
  /** @param {string} destination */
  const mayWrite = (destination) => may('service:write-intentions', '*', destination);
  /** @param {Api.Intention[]} all */
  const list = (all) => {
    const shown = all.filter(({ Source, Destination }) => !service || [Source, Destination].some((name) => name === service || name === '*'));
    return shown.length ? pages.view(shown, (rows) => table([
      ['From', (it) => h('b', it.Source), 'wide'],
      ['To', (it) => h('b', it.Destination), 'wide'],
      ['Action', (it) => badge(it.Action)],
      ['Description', (it) => it.Description, 'wide'],
      mayWrite('') && ['', (it) => (may('management') || mayWrite(it.Destination)) && deleteButton(it), 'number'],
    ], rows, (it) => JSON.stringify([it.Source, it.Destination]))) : emptyState('No intentions', 'Calls in the mesh are then refused if ACLs are on, and allowed if they are off.');
  };
  return () => card({
    id: 'intentions', title: 'Intentions', aside: mayWrite(service) && h('button', { onclick: () => openIntentionDialog(service) }, 'Add an intention'),
  }, resourceView(intentions, list));
}
