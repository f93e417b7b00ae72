// Why a group could not be placed, from the metrics of an evaluation or a plan.

import { h } from '../core/dom.js';
import { count, sortedEntries } from '../core/format.js';

/** @param {Api.AllocationMetrics} metrics */
function reasons(metrics) {
  const found = [
    ...(metrics.QuotaExhausted ?? []).map((limit) => ['The namespace\'s quota has no room: ', h('code', limit)]),
    ...sortedEntries(metrics.ConstraintFiltered).map(([rule, nodes]) => [`${count(nodes, 'node')} ruled out by `, h('code', rule)]),
    ...sortedEntries(metrics.DimensionExhausted).map(([what, nodes]) => [`${count(nodes, 'node')} out of `, h('code', what)]),
  ];
  return found.length ? found : ['No ready node is in its datacenters and node pool'];
}

/** @param {Api.Dict<Api.AllocationMetrics>} failures */
export function placementFailures(failures) {
  return sortedEntries(failures).map(([group, metrics]) => h('div.shortfall',
    h('span', `${count((metrics.CoalescedFailures ?? 0) + 1, 'allocation')} of `, h('b', group), ' without a place'),
    h('ul.muted', reasons(metrics).map((reason) => h('li', reason)))));
}
