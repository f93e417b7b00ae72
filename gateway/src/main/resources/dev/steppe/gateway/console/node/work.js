// What a node runs, how full that makes it, and what has happened to it.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, byText, count, megahertz, sum } from '../core/format.js';
import { allocationTable } from '../parts/allocations.js';
import { DIMENSIONS, gauge } from '../parts/bars.js';
import { checkbox } from '../parts/fields.js';
import { card, when } from '../parts/layout.js';
import { empty, loaded } from '../parts/states.js';
import { isLive } from '../parts/status.js';
import { LocalPages } from '../parts/table.js';

function allocated(node, allocations) {
  const holding = allocations.filter((it) => isLive(it) && it.DesiredStatus === 'run');
  return DIMENSIONS.map(([name, label, print]) =>
    gauge(label, sum(holding, (it) => it.Resources[name]), node.Resources[name] - (node.Reserved?.[name] ?? 0), print));
}

function inUse(node, { value, error }) {
  if (error) {
    return h('p.muted', `The node does not say: ${error.message}`);
  }
  return loaded({ value }, ({ CPUTicksConsumed, Memory, AllocDirStats: disk }) => [
    gauge('CPU', CPUTicksConsumed, node.Resources.CPU, megahertz),
    gauge('Memory', Memory.Used, Memory.Total, bytes),
    disk && gauge('Disk', disk.Used, disk.Size, bytes),
  ]);
}

function events({ Events }) {
  return h('ul.entries', (Events ?? []).toReversed().map((event) => h('li', h('div.spread', event.Message, h('span.muted', when(event.Timestamp))))));
}

/** @type {import('./page.js').NodeTab} */
export function workTab(live, id) {
  const allocations = live.read('allocations', async () => (await get(v1`/node/${id}/allocations`)).sort((a, b) => byText(a.Name, b.Name)));
  const stats = live.poll(() => get(v1`/client/stats`, { node_id: id }));
  const pages = new LocalPages(25);
  let withEnded = false;

  const list = (all) => {
    const shown = all.filter((it) => withEnded || isLive(it));
    return shown.length
      ? pages.view(shown, (rows) => allocationTable(rows, 'Job'))
      : empty('Nothing runs here', all.length > 0 && `${count(all.length, 'allocation')} ended here.`);
  };

  return (node) => h('div.columns',
    card({ id: 'allocations', title: 'Allocations', aside: checkbox('Show those that ended', withEnded, (checked) => (withEnded = checked)) }, loaded(allocations, list)),
    h('div.stacked',
      card({ id: 'allocated', title: 'Allocated' }, loaded(allocations, (all) => allocated(node, all))),
      card({ id: 'in-use', title: 'In use' }, inUse(node, stats)),
      card({ id: 'events', title: 'Events' }, events(node))));
}
