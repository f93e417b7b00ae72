// The list of nodes.

import { smallMeter } from '../components/bars.js';
import { searchBox, select } from '../components/fields.js';
import { heading } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { badge, nodeStatus } from '../components/status.js';
import { addressFilters, ClientPagination, table } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { compareText, count, number } from '../core/format.js';
import { paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */

/** @param {Api.OverviewNode} node @param {Api.Dimension} name */
const share = (node, name) => node.Allocated[name] / node.Capacity[name] || 0;

/** @type {Map<string, (a: Api.OverviewNode, b: Api.OverviewNode) => number>} */
const ORDERS = new Map([
  ['cpu', (a, b) => share(b, 'CPU') - share(a, 'CPU')],
  ['memory', (a, b) => share(b, 'MemoryMB') - share(a, 'MemoryMB')],
  ['allocations', (a, b) => b.Allocations - a.Allocations],
]);

/** @type {Column<Api.OverviewNode>[]} */
const COLUMNS = [
  ['Node', (node) => h('a.strong', { href: paths.node(node.ID) }, node.Name)],
  ['Status', (node) => badge(nodeStatus(node))],
  ['Datacenter', (node) => node.Datacenter, 'wide'],
  ['Pool', (node) => node.NodePool, 'wide'],
  ['CPU allocated', (node) => smallMeter('CPU', node.Allocated.CPU, node.Capacity.CPU), 'wide'],
  ['Memory allocated', (node) => smallMeter('Memory', node.Allocated.MemoryMB, node.Capacity.MemoryMB), 'wide'],
  ['Allocations', (node) => number(node.Allocations), 'number'],
];

/** @param {LiveData} live @returns {Page} */
export function nodesPage(live) {
  const { values: filters, set: setFilter } = addressFilters(['search', 'status', 'order'], () => pages.reset());
  const nodes = live.read('nodes', async () => {
    /** @type {Api.Overview} */
    const { Nodes } = await get(v1`/steppe/overview`);
    return Nodes.sort((a, b) => compareText(a.Name, b.Name));
  });
  const pages = new ClientPagination('nodes');
  live.follow(() => ({ topic: ['Node', 'Allocation'] }));

  /** @param {Api.OverviewNode[]} all */
  const list = (all) => {
    if (!all.length) {
      return emptyState('No nodes yet', ['Start one with ', h('code', 'steppe agent'), '.']);
    }
    const text = filters.search.trim().toLowerCase();
    const found = all
      .filter((node) => !filters.status || nodeStatus(node) === filters.status)
      .filter((node) => node.ID.startsWith(text) || `${node.Name} ${node.Datacenter} ${node.NodePool}`.toLowerCase().includes(text))
      .sort(ORDERS.get(filters.order) ?? (() => 0));
    return found.length ? pages.view(found, (rows) => table(COLUMNS, rows, (node) => node.ID)) : emptyState('No node matches', 'Try a shorter search, or any status.');
  };

  return {
    title: () => 'Nodes',
    view: () => [
      heading({ title: 'Nodes', actions: nodes.value && h('span.muted', count(nodes.value.length, 'node')) }),
      h('div.row.filters',
        searchBox('Filter by name, datacenter or pool', filters.search, setFilter('search')),
        select('Status', [['', 'Any status'], 'ready', 'draining', 'ineligible', 'disconnected', 'down'], filters.status, setFilter('status')),
        select('Order', [['', 'By name'], ['cpu', 'By CPU'], ['memory', 'By memory'], ['allocations', 'By allocations']], filters.order, setFilter('order'))),
      h('div.card', { id: 'nodes' }, resourceView(nodes, list)),
    ],
  };
}
