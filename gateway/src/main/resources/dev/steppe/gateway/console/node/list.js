// The list of nodes.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { byText, count, number } from '../core/format.js';
import { paths, place, remember } from '../core/router.js';
import { smallMeter } from '../parts/bars.js';
import { choice, searchBox } from '../parts/fields.js';
import { heading } from '../parts/layout.js';
import { empty, loaded } from '../parts/states.js';
import { badge, nodeStatus } from '../parts/status.js';
import { LocalPages, table } from '../parts/table.js';

const share = (node, name) => node.Allocated[name] / node.Capacity[name] || 0;

const ORDERS = new Map([
  ['cpu', (a, b) => share(b, 'CPU') - share(a, 'CPU')],
  ['memory', (a, b) => share(b, 'MemoryMB') - share(a, 'MemoryMB')],
  ['allocations', (a, b) => b.Allocations - a.Allocations],
]);

const COLUMNS = [
  ['Node', (node) => h('a.strong', { href: paths.node(node.ID) }, node.Name)],
  ['Status', (node) => badge(nodeStatus(node))],
  ['Datacenter', (node) => node.Datacenter, 'wide'],
  ['Pool', (node) => node.NodePool, 'wide'],
  ['CPU allocated', (node) => smallMeter('CPU', node.Allocated.CPU, node.Capacity.CPU), 'wide'],
  ['Memory allocated', (node) => smallMeter('Memory', node.Allocated.MemoryMB, node.Capacity.MemoryMB), 'wide'],
  ['Allocations', (node) => number(node.Allocations), 'number'],
];

/** @param {import('../core/live.js').Live} live @returns {import('../main.js').Page} */
export function nodesPage(live) {
  const wanted = Object.fromEntries(['search', 'status', 'order'].map((name) => [name, place().query.get(name) ?? '']));
  const nodes = live.read('nodes', async () => (await get(v1`/steppe/overview`)).Nodes.sort((a, b) => byText(a.Name, b.Name)));
  const pages = new LocalPages();
  live.follow(() => ({ topic: ['Node', 'Allocation'] }));

  const narrow = (name) => (value) => {
    wanted[name] = value;
    remember(wanted);
    pages.reset();
  };
  const list = (all) => {
    if (!all.length) {
      return empty('No nodes yet', ['Start one with ', h('code', 'steppe agent'), '.']);
    }
    const text = wanted.search.trim().toLowerCase();
    const found = all
      .filter((node) => !wanted.status || nodeStatus(node) === wanted.status)
      .filter((node) => node.ID.startsWith(text) || `${node.Name} ${node.Datacenter} ${node.NodePool}`.toLowerCase().includes(text))
      .sort(ORDERS.get(wanted.order) ?? (() => 0));
    return found.length ? pages.view(found, (rows) => table(COLUMNS, rows, (node) => node.ID)) : empty('No node matches', 'Try a shorter search, or any status.');
  };

  return {
    title: () => 'Nodes',
    view: () => [
      heading({ title: 'Nodes', actions: nodes.value && h('span.muted', count(nodes.value.length, 'node')) }),
      h('div.row.filters',
        searchBox('Filter by name, datacenter or pool', wanted.search, narrow('search')),
        choice('Status', [['', 'Any status'], 'ready', 'draining', 'ineligible', 'disconnected', 'down'], wanted.status, narrow('status')),
        choice('Order', [['', 'By name'], ['cpu', 'By CPU'], ['memory', 'By memory'], ['allocations', 'By allocations']], wanted.order, narrow('order'))),
      h('div.card', { id: 'nodes' }, loaded(nodes, list)),
    ],
  };
}
