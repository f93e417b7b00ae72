// The services, with their health, and who may call them.

import { jobLink } from '../components/allocations.js';
import { countBar } from '../components/bars.js';
import { card, chosenTab, heading } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { searchableTable, ServerPagination, table } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';
import { parameter, paths } from '../core/router.js';
import { intentionsPanel } from './intentions.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const HEALTH = ['passing', 'warning', 'pending', 'critical'];

/** @param {LiveData} live @returns {() => Child} */
function listTab(live) {
  /** @type {Resource<Api.ServiceHealth[]>} */
  const services = live.read('services', () => get(v1`/steppe/services`, { namespace: '*' }));
  const list = searchableTable({
    id: 'services',
    label: 'Filter by name or tag',
    textOf: (/** @type {Api.ServiceHealth} */ it) => [it.ServiceName, it.Namespace, ...(it.Tags ?? [])].join(' '),
    none: emptyState('No services', 'A job registers one with a service block.'),
    columns: () => [
      ['Service', (it) => h('a.strong', { href: paths.services({ name: it.ServiceName, namespace: it.Namespace }) }, it.ServiceName)],
      ['Instances', (it) => countBar(HEALTH.map((health) => [health, it.Health[health] ?? 0]))],
      ['Namespace', (it) => it.Namespace, 'wide'],
      ['Tags', (it) => it.Tags?.join(', '), 'wide'],
    ],
  });
  return () => list(services);
}

/** @param {Api.ServiceInstance[]} instances */
function instanceTable(instances) {
  return table([
    ['Address', (it) => h('code', `${it.Address}:${it.Port}`), 'unbroken'],
    ['Health', (it) => badge(it.Health)],
    ['Checks', (it) => it.Checks?.map(({ Name, Status, Output }) => h('div', Name, h('span.muted', `: ${Status === 'passing' ? Status : Output || Status}`))), 'wide'],
    ['Job', (it) => it.JobID && jobLink(it), 'wide'],
    ['Allocation', (it) => (it.AllocID ? h('a', { href: paths.allocation(it.AllocID) }, shortId(it.AllocID)) : 'from outside'), 'wide unbroken'],
    ['Node', (it) => it.NodeName, 'wide'],
  ], instances, (it) => it.ID);
}

/** @param {LiveData} live @param {string} name @returns {Page} */
function servicePage(live, name) {
  const namespace = parameter('namespace') || 'default';
  /** @type {ServerPagination<Api.ServiceInstance>} */
  const pages = new ServerPagination(live, v1`/service/${name}`, () => ({ namespace, all: true }));
  const intentions = intentionsPanel(live, name);
  return {
    title: () => name,
    view: () => [
      heading({ title: name, trail: [['Services', paths.services()]], summary: `in ${namespace}` }),
      card({ id: 'instances', title: 'Instances' }, resourceView(pages.resource, ({ rows }) => [rows.length ? instanceTable(rows) : emptyState('No instances'), pages.controls()])),
      intentions(),
    ],
  };
}

/** @param {LiveData} live @returns {Page} */
export function servicesPage(live) {
  if (parameter('name')) {
    return servicePage(live, parameter('name'));
  }
  /** @type {[string, string, (live: LiveData) => () => Child][]} */
  const tabs = [['', 'Services', listTab], ['intentions', 'Intentions', intentionsPanel]];
  const tab = chosenTab(tabs, (other) => paths.services({ tab: other }));
  const content = tab.create(live);
  return { title: () => 'Services', view: () => [heading({ title: 'Services' }), tab.bar(), content()] };
}
