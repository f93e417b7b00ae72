// An allocation's tasks: what each uses, and what has happened to it.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, megahertz, moment, shortId, sortedEntries } from '../core/format.js';
import { paths } from '../core/router.js';
import { jobLink, nodeLink } from '../parts/allocations.js';
import { gauge } from '../parts/bars.js';
import { card, facts } from '../parts/layout.js';
import { badge, isLive } from '../parts/status.js';
import { table } from '../parts/table.js';
import { placementPanel } from './placement.js';

const MEBIBYTE = 1024 * 1024;
const SAMPLES = 40;

export const tasksOf = (allocation) => allocation.Job?.TaskGroups.find(({ Name }) => Name === allocation.TaskGroup)?.Tasks ?? [];

/** The samples since the page was opened, on a scale of their own. */
function trend(values) {
  const top = 1.5 * Math.max(...values) || 1;
  const line = [values[0], ...values].map((value, at) => `${at},${(96 - (92 * value) / top).toFixed(1)}`).join('L');
  return h('svg.trend', { viewBox: `0 0 ${values.length} 100`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    h('path.area', { d: `M0,100L${line}V100Z` }), h('path', { d: `M${line}` }));
}

function usage(samples, granted) {
  const measure = (label, values, limit, print) => h('div', trend(values), gauge(label, values.at(-1), limit, print));
  return samples.length > 0 && h('div.pair',
    measure('CPU', samples.map((sample) => sample.CpuStats.TotalTicks), granted.Cpu.CpuShares, megahertz),
    measure('Memory', samples.map((sample) => sample.MemoryStats.RSS), granted.Memory.MemoryMB * MEBIBYTE, bytes));
}

function taskCard(allocation, task, at, samples, statsError) {
  const state = allocation.TaskStates?.[task.Name];
  const running = state?.State === 'running';
  const events = state?.Events?.toReversed() ?? [];
  return card({
    id: `task-${at}`,
    title: [task.Name, badge(state?.Failed ? 'failed' : (state?.State ?? 'pending'))],
    aside: [
      h('span.muted', [task.Driver, task.Lifecycle?.Hook, state?.Restarts > 0 && `restarted ${state.Restarts}×`].filter(Boolean).join(' · ')),
      h('a.button', { href: paths.allocation(allocation.ID, { tab: 'logs', task: task.Name }) }, 'Logs'),
    ],
  },
  running && (statsError
    ? h('p.muted', `Its usage is unknown: ${statsError.message}`)
    : usage(samples.map((sample) => sample.Tasks?.[task.Name]?.ResourceUsage).filter(Boolean), allocation.AllocatedResources.Tasks[task.Name])),
  events.length
    ? table([
      ['Time', (event) => h('time', moment(event.Time)), 'wide'],
      ['Event', (event) => h('b', { class: event.FailsTask && 'alarming' }, event.Type), 'unbroken'],
      ['Detail', (event) => event.DisplayMessage],
    ], events)
    : h('p.muted', 'Its node has reported nothing yet.'));
}

function details(allocation) {
  const other = (id) => id && h('a', { href: paths.allocation(id) }, h('code', shortId(id)));
  const ports = allocation.AllocatedResources?.Shared?.Ports ?? [];
  return card({ id: 'details', title: 'Details' }, facts([
    ['Job', jobLink(allocation)],
    ['Node', nodeLink(allocation)],
    ['ID', h('code', allocation.ID)],
    ['The node says', allocation.ClientDescription],
    ['The scheduler says', allocation.DesiredDescription],
    ...ports.map((port) => [`Port ${port.Label}`, h('code', `${port.HostIP}:${port.Value}`)]),
    ['Replaces', other(allocation.PreviousAllocation)],
    ['Replaced by', other(allocation.NextAllocation)],
    ['Preempted by', other(allocation.PreemptedByAllocation)],
    ...sortedEntries(allocation.Job?.Meta).map(([name, value]) => [`meta.${name}`, value]),
  ]));
}

/** @type {import('./page.js').AllocationTab} */
export function tasksTab(live, first) {
  let newest = first;
  let samples = [];
  const placement = placementPanel(first);
  const stats = live.poll(async () => {
    if (isLive(newest)) {
      samples = [...samples, await get(v1`/client/allocation/${first.ID}/stats`)].slice(-SAMPLES);
    }
  });
  return (allocation) => {
    newest = allocation;
    return h('div.columns',
      h('div.stacked', tasksOf(allocation).map((task, at) => taskCard(allocation, task, at, samples, stats.error))),
      h('div.stacked', details(allocation), placement()));
  };
}
