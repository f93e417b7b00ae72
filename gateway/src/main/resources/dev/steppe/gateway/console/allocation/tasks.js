// An allocation's tasks: what each uses, and what has happened to it.

import { jobLink, nodeLink } from '../components/allocations.js';
import { gauge } from '../components/bars.js';
import { confirmButton } from '../components/dialog.js';
import { card, definitionList } from '../components/layout.js';
import { badge, isLive } from '../components/status.js';
import { table } from '../components/table.js';
import { get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, dateTime, megahertz, shortId, sortedEntries } from '../core/format.js';
import { may } from '../core/rights.js';
import { paths } from '../core/router.js';
import { mayReadLogs } from './logs.js';
import { placementPanel } from './placement.js';

/** @import { AllocationTab } from './page.js' */

const MEBIBYTE = 1024 * 1024;
const SAMPLES = 40;

/** @param {Api.Allocation} allocation */
export const tasksOf = (allocation) => allocation.Job?.TaskGroups.find(({ Name }) => Name === allocation.TaskGroup)?.Tasks ?? [];

/**
 * A task's last report says running for ever if its node went silent, and dead both after a success and after a stop.
 * @param {Api.Allocation} allocation
 * @param {string} name
 */
export function taskStatus({ TaskStates, ClientStatus, DesiredStatus }, name) {
  const { State = 'pending', Failed = false, Restarts = 0 } = TaskStates?.[name] ?? {};
  if (State === 'dead') {
    return DesiredStatus !== 'run' && ClientStatus !== 'failed' ? 'stopped' : Failed ? 'failed' : ClientStatus === 'failed' ? 'ended' : 'complete';
  }
  return ['lost', 'unknown'].includes(ClientStatus) ? ClientStatus : State === 'pending' && Restarts > 0 ? 'restarting' : State;
}

/**
 * A sparkline of the samples taken since the page was opened.
 * @param {number[]} values
 */
function sparkline(values) {
  const top = 1.5 * Math.max(...values) || 1;
  const line = [values[0], ...values].map((value, at) => `${at},${(96 - (92 * value) / top).toFixed(1)}`).join('L');
  return h('svg.trend', { viewBox: `0 0 ${values.length} 100`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    h('path.area', { d: `M0,100L${line}V100Z` }), h('path', { d: `M${line}` }));
}

/** @param {Api.ResourceUsage[]} samples @param {Api.TaskResources} granted */
function usage(samples, granted) {
  /** @param {string} label @param {number[]} values @param {number} limit @param {AmountFormat} format */
  const measure = (label, values, limit, format) => h('div', sparkline(values), gauge(label, values[values.length - 1], limit, format));
  return samples.length > 0 && h('div.pair',
    measure('CPU', samples.map((sample) => sample.CpuStats.TotalTicks), granted.Cpu.CpuShares, megahertz),
    measure('Memory', samples.map((sample) => sample.MemoryStats.RSS), granted.Memory.MemoryMB * MEBIBYTE, bytes));
}

/**
 * @param {Api.Allocation} allocation
 * @param {Api.Task} task
 * @param {number} at
 * @param {Api.AllocationStats[]} samples
 * @param {Failure | undefined} statsError
 */
function taskCard(allocation, task, at, samples, statsError) {
  const state = allocation.TaskStates?.[task.Name];
  const status = taskStatus(allocation, task.Name);
  const running = status === 'running';
  const events = state?.Events?.toReversed() ?? [];
  return card({
    id: `task-${at}`,
    title: [task.Name, badge(status)],
    aside: [
      h('span.muted', [task.Driver, task.Lifecycle?.Hook, state && state.Restarts > 0 && `restarted ${state.Restarts}×`].filter(Boolean).join(' · ')),
      mayReadLogs(allocation.Namespace) && h('a.button', { href: paths.allocation(allocation.ID, { tab: 'logs', task: task.Name }) }, 'Logs'),
      running && may('alloc-lifecycle', allocation.Namespace) && confirmButton('Restart task', {
        question: `Restart ${task.Name}?`, effect: 'It starts again on the same node. The other tasks keep running.', done: 'The task is restarting.',
      }, () => post(v1`/client/allocation/${allocation.ID}/restart`, { TaskName: task.Name })),
    ],
  },
  running && (statsError
    ? h('p.muted', `Its usage is unknown: ${statsError.message}`)
    : usage(samples.flatMap((sample) => sample.Tasks?.[task.Name]?.ResourceUsage ?? []), allocation.AllocatedResources.Tasks[task.Name])),
  events.length
    ? table([
      ['Time', (event) => h('time', dateTime(event.Time)), 'wide'],
      ['Event', (event) => h('b', { class: event.FailsTask && 'alarming' }, event.Type), 'unbroken'],
      ['Detail', (event) => event.DisplayMessage],
    ], events)
    : h('p.muted', 'Its node has reported nothing yet.'));
}

/** @param {Api.Allocation} allocation */
function details(allocation) {
  /** @param {string} id */
  const other = (id) => id && h('a', { href: paths.allocation(id) }, h('code', shortId(id)));
  const ports = allocation.AllocatedResources?.Shared?.Ports ?? [];
  return card({ id: 'details', title: 'Details' }, definitionList([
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

/** @type {AllocationTab} */
export function tasksTab(live, first) {
  let newest = first;
  /** @type {Api.AllocationStats[]} */
  let samples = [];
  const placement = placementPanel(live, first);
  const stats = live.poll(async () => {
    if (isLive(newest)) {
      /** @type {Api.AllocationStats} */
      const sample = await get(v1`/client/allocation/${first.ID}/stats`);
      samples = [...samples, sample].slice(-SAMPLES);
    }
  });
  return (allocation) => {
    newest = allocation;
    return h('div.columns',
      h('div.stacked', tasksOf(allocation).map((task, at) => taskCard(allocation, task, at, samples, stats.error))),
      h('div.stacked', details(allocation), placement()));
  };
}
