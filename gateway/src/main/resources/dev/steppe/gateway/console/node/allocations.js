// A node's allocations, resource use and events.

import { allocationTable } from '../components/allocations.js';
import { DIMENSIONS, gauge } from '../components/bars.js';
import { checkbox } from '../components/fields.js';
import { card, notice, relativeTime } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { isLive } from '../components/status.js';
import { ClientPagination } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, compareText, count, megahertz } from '../core/format.js';
import { may } from '../core/rights.js';

/** @import { Resource } from '../core/resource.js' */
/** @import { NodeTab } from './page.js' */

/** @param {Api.OverviewNode} totals */
const allocated = ({ Allocated, Capacity }) => DIMENSIONS.map(([name, label, format]) => gauge(label, Allocated[name], Capacity[name], format));

/** @param {Api.Node} node @param {Resource<Api.HostStats>} stats */
function inUse(node, { value, error }) {
  if (error) {
    return h('p.muted', `The node does not say: ${error.message}`);
  }
  return resourceView({ value }, ({ CPUTicksConsumed, Memory, AllocDirStats: disk }) => [
    gauge('CPU', CPUTicksConsumed, node.Resources.CPU, megahertz),
    gauge('Memory', Memory.Used, Memory.Total, bytes),
    disk && gauge('Disk', disk.Used, disk.Size, bytes),
  ]);
}

/** @param {Api.Node} node */
function events({ Events }) {
  return h('ul.entries', (Events ?? []).toReversed().map((event) => h('li', h('div.spread', event.Message, h('span.muted', relativeTime(event.Timestamp))))));
}

/** @type {NodeTab} */
export function allocationsTab(live, id) {
  const allocations = live.read('allocations', async () => {
    /** @type {[Api.Allocation[], Api.OverviewNode]} */
    const [all, totals] = await Promise.all([get(v1`/node/${id}/allocations`), get(v1`/steppe/node/${id}/allocated`)]);
    return { all: all.sort((a, b) => compareText(a.Name, b.Name)), totals };
  });
  /** @type {Resource<Api.HostStats>} */
  const stats = live.poll(() => get(v1`/client/stats`, { node_id: id }));
  const pages = new ClientPagination('allocations', 25);
  let withEnded = false;

  /** @param {{all: Api.Allocation[], totals: Api.OverviewNode}} found */
  const list = ({ all, totals }) => {
    const shown = all.filter((it) => withEnded || isLive(it));
    const hidden = may('management') ? 0 : totals.Allocations - all.filter((it) => isLive(it) && it.DesiredStatus === 'run').length;
    return [
      hidden > 0 && notice('info', `${count(hidden, 'allocation')} here ${hidden === 1 ? 'is' : 'are'} hidden, since your token may not read ${hidden === 1 ? 'its job' : 'their jobs'}.`),
      shown.length
        ? pages.view(shown, (rows) => allocationTable(rows, 'Job'))
        : hidden <= 0 && emptyState('Nothing runs here', all.length > 0 && `${count(all.length, 'allocation')} ended here.`),
    ];
  };

  return (node) => h('div.columns',
    card({ id: 'allocations', title: 'Allocations', aside: checkbox('Show those that ended', withEnded, (checked) => (withEnded = checked)) }, resourceView(allocations, list)),
    h('div.stacked',
      card({ id: 'allocated', title: 'Allocated' }, resourceView(allocations, ({ totals }) => allocated(totals))),
      card({ id: 'in-use', title: 'In use' }, inUse(node, stats)),
      card({ id: 'events', title: 'Events' }, events(node))));
}
