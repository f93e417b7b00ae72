// Namespaces, with what each reserves and really uses, and their quotas.

import { gauge } from '../components/bars.js';
import { card, heading } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { searchableTable } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { mebibytes, megahertz, number } from '../core/format.js';
import { paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/** @type {[name: 'CPU' | 'Cores' | 'MemoryMB' | 'MemoryMaxMB' | 'DiskMB', label: string, format: AmountFormat][]} */
const LIMITS = [['CPU', 'CPU', megahertz], ['Cores', 'Cores', number], ['MemoryMB', 'Memory', mebibytes], ['MemoryMaxMB', 'Memory at most', mebibytes], ['DiskMB', 'Disk', mebibytes]];

/** @param {Api.NamespaceUsage} usage @param {'CPU' | 'MemoryMB'} name @param {AmountFormat} format */
const usedOfReserved = ({ Reserved, Used }, name, format) => (Used?.Allocations ? gauge('In use', Used[name], Reserved[name], format) : `${format(Reserved[name])} reserved`);

/**
 * A limit of 0 is none, and a negative one allows nothing.
 * @param {Api.QuotaLimit} limit
 * @param {Api.QuotaLimit | undefined} used
 */
function limitView({ Region, RegionLimit: limit }, used) {
  return [
    h('h3', `In the region ${Region}`),
    used ? h('div.pair',
      LIMITS.filter(([name]) => limit[name]).map(([name, label, format]) => gauge(label, used.RegionLimit[name], Math.max(0, limit[name]), format)),
      limit.Devices?.map(({ Name, Count }) => gauge(Name, used.RegionLimit.Devices?.find((it) => it.Name === Name)?.Count ?? 0, Math.max(0, Count), number)))
      : h('p.muted', 'Its use shows in that region.'),
  ];
}

/** @param {LiveData} live @returns {Page} */
export function namespacesPage(live) {
  /** @type {Resource<Api.NamespaceUsage[]>} */
  const usage = live.read('usage', () => get(v1`/steppe/usage`, { namespace: '*' }));
  /** @type {Resource<[Api.Quota[], Api.QuotaUsage[]]>} */
  const quotas = live.read('quotas', () => Promise.all([get(v1`/quotas`), get(v1`/quota-usages`)]));
  const list = searchableTable({
    id: 'namespaces',
    label: 'Filter by name or quota',
    textOf: (/** @type {Api.NamespaceUsage} */ it) => `${it.Namespace} ${it.Quota}`,
    none: emptyState('No namespaces that your token may read'),
    columns: () => [
      ['Namespace', (it) => h('a.strong', { href: paths.jobs({ namespace: it.Namespace }) }, it.Namespace)],
      ['Quota', (it) => it.Quota, 'wide'],
      ['Allocations', (it) => number(it.Allocations), 'wide number'],
      ['CPU', (it) => usedOfReserved(it, 'CPU', megahertz), 'wide'],
      ['Memory', (it) => usedOfReserved(it, 'MemoryMB', mebibytes), 'wide'],
    ],
  });
  /** @param {[Api.Quota[], Api.QuotaUsage[]]} found */
  const quotaCards = ([specs, usages]) => specs.map(({ Name, Description, Limits }, at) => card({ id: `quota-${at}`, title: `Quota ${Name}`, aside: h('span.muted', Description) },
    Limits?.map((limit) => limitView(limit, usages.find((it) => it.Name === Name)?.Used?.[limit.Hash]))));
  return { title: () => 'Namespaces', view: () => [heading({ title: 'Namespaces' }), list(usage), quotas.error?.status !== 403 && resourceView(quotas, quotaCards)] };
}
