// What each task uses against what it reserves, and what it should reserve.

import { confirmButton } from '../components/dialog.js';
import { card } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { ClientPagination } from '../components/table.js';
import { get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { millis, number } from '../core/format.js';
import { may } from '../core/rights.js';
import { axes } from './charts/axes.js';

/** @import { Resource } from '../core/resource.js' */
/** @import { JobTab } from './page.js' */

/** @type {[resource: 'CPU' | 'MemoryMB', label: string, unit: string, mean: 'CPUMean' | 'MemoryMean', peak: 'CPUPeak' | 'MemoryPeak'][]} */
const MEASURES = [['CPU', 'CPU', 'MHz', 'CPUMean', 'CPUPeak'], ['MemoryMB', 'Memory', 'MB', 'MemoryMean', 'MemoryPeak']];

/** @param {Api.SizeProposal} proposal */
const changesSize = ({ Verdict }) => Verdict === 'raise' || Verdict === 'lower';

/** @param {Api.TaskUsage} task @param {typeof MEASURES[number]} measure */
function chart(task, [resource, label, unit, mean, peak]) {
  const points = task.Points ?? [];
  const proposal = task.Proposals?.find((it) => it.Resource === resource);
  const recommended = proposal && changesSize(proposal) ? proposal.Value : 0;
  const highest = Math.max(0, ...points.map((point) => point[peak]));
  const end = Math.max(Date.now(), ...points.map(({ Time }) => millis(Time) + 1000));
  const { top, xPercent, y, grid } = axes(Math.min(end - 60_000, ...points.map(({ Time }) => millis(Time))), end, Math.max(highest, task[resource], recommended));
  /** @param {typeof mean | typeof peak} name @param {string} tone */
  const series = (name, tone) => h('path', { class: tone, d: points.map((point, at) => `${at ? 'L' : 'M'}${xPercent(point.Time)},${100 - (100 * point[name]) / top}h0`).join('') });
  /** @param {number} value @param {string} tone */
  const level = (value, tone) => value > 0 && h('line.level', { class: tone, x1: 0, x2: '100%', y1: y(value), y2: y(value) });
  return h('div.stacked.close',
    h('h3', `${label}, in ${unit} for each allocation`),
    h('div.chart', h('svg', { role: 'img', 'aria-label': `${label}: at most ${number(highest)} of ${number(task[resource])} ${unit} reserved` },
      grid, level(task[resource], 'quiet'), level(recommended, 'warn'),
      h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' }, series(peak, 'info'), series(mean, 'accent')))),
    h('div.legend', h('span.accent', 'mean'), h('span.info', 'peak'), h('span.quiet', `${number(task[resource])} reserved`), recommended > 0 && h('span.warn', `${number(recommended)} recommended`)),
    proposal && h('p.muted', proposal.Reason));
}

/** @param {Api.Job} job @param {Api.TaskUsage} task */
function applyButton({ ID, Namespace: namespace, JobModifyIndex }, { Proposals, Task }) {
  const changes = (Proposals ?? []).filter(changesSize);
  const Sizes = changes.map(({ Group, Resource, Value }) => ({ Group, Task, Resource, Value }));
  return changes.length > 0 && may('submit-job', namespace) && confirmButton('Apply', {
    question: `Resize ${Task}?`,
    effect: `${changes.map(({ Resource, Current, Value }) => `${Resource} goes from ${number(Current)} to ${number(Value)}`).join(', and ')}. Its group's allocations are replaced, as by any release. Change the job file too, or its next run undoes this.`,
    done: 'The new size is rolling out.',
    primary: true,
  }, () => post(v1`/steppe/job/${ID}/resize`, { JobModifyIndex, Sizes }, { namespace }));
}

/** @type {JobTab} */
export function usageTab(live, { id, namespace }) {
  /** @type {Resource<{Tasks: Api.TaskUsage[]}>} */
  const usage = live.poll(() => get(v1`/steppe/job/${id}/usage`, { namespace }));
  const pages = new ClientPagination('tasks', 10);
  return (job) => resourceView(usage, ({ Tasks }) => pages.view(Tasks, (tasks) => tasks.map((task, at) =>
    card({ id: `usage-${at}`, title: `${task.Group}/${task.Task}`, aside: applyButton(job, task) }, h('div.pair', MEASURES.map((measure) => chart(task, measure)))))));
}
