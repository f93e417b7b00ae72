// A job's groups, and the count of one of them over time.

import { allocationCounts } from '../components/bars.js';
import { select } from '../components/fields.js';
import { card, relativeTime } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { ClientPagination, table } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { mebibytes, megahertz, number, sum } from '../core/format.js';
import { may } from '../core/rights.js';
import { openScaleDialog } from './buttons/scale.js';
import { countChart } from './charts/count.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */
/** @import { JobKey } from './page.js' */

/** @param {Api.Job} job */
const hasCount = (job) => job.Type === 'service' || job.Type === 'batch';

/** @param {Api.TaskGroup} group */
function resourcesOf({ Tasks }) {
  /** @param {'CPU' | 'Cores' | 'MemoryMB'} name */
  const total = (name) => sum(Tasks, (task) => task.Resources?.[name] ?? 0);
  return `${total('Cores') ? `${total('Cores')} cores` : megahertz(total('CPU'))} · ${mebibytes(total('MemoryMB'))}`;
}

/** @param {Api.Job} job @param {Api.TaskGroup[]} groups @param {Api.JobHealth} health */
function groupTable(job, groups, health) {
  return table([
    ['Group', (group) => h('b', group.Name)],
    ['Allocations', (group) => allocationCounts([health.Groups?.[group.Name] ?? []].flat())],
    ['Tasks', (group) => group.Tasks.map((task) => `${task.Name} (${task.Driver})`).join(', '), 'wide'],
    ['Each needs', resourcesOf, 'wide'],
    hasCount(job) && ['Count', ({ Count, Scaling }) => [h('b', number(Count)), Scaling && h('span.muted', ` (${Scaling.Min}–${Scaling.Max})`)], 'number'],
    hasCount(job) && (may('scale-job', job.Namespace) || may('submit-job', job.Namespace)) && ['', (group) => h('button', { 'aria-label': `Scale ${group.Name}`, disabled: job.Stop, onclick: () => openScaleDialog(job, group.Name) }, 'Scale'), 'number'],
  ], groups, (group) => group.Name);
}

/** @param {Api.ScalingEvent[]} events */
function eventList(events) {
  return h('ul.entries', events.map((event) => h('li',
    h('div.spread',
      event.Error ? badge('error') : h('b', typeof event.Count === 'number' ? `${number(event.PreviousCount)} → ${number(event.Count)}` : 'Note'),
      h('span.muted', relativeTime(event.Time))),
    event.Message && h('span.muted', event.Message))));
}

/**
 * @param {LiveData} live
 * @param {JobKey} key
 * @param {Resource<Api.JobVersions>} history
 * @param {Resource<Api.JobHealth>} health
 * @returns {(job: Api.Job) => Child}
 */
export function groupsPanel(live, { id, namespace }, history, health) {
  /** @type {Resource<Api.ScaleStatus>} */
  const scaling = live.read('scaling', () => get(v1`/job/${id}/scale`, { namespace }));
  const pages = new ClientPagination('groups', 10);
  let charted = '';

  /** @param {Api.Job} job */
  const chart = (job) => {
    const names = job.TaskGroups.map((group) => group.Name);
    const name = names.includes(charted) ? charted : names[0];
    const events = scaling.value?.TaskGroups?.[name]?.Events ?? [];
    return h('div.columns.even',
      card({ id: 'count', title: 'Count over time', aside: names.length > 1 && select('Group to chart', names, name, (other) => (charted = other)) },
        resourceView(history, ({ Versions }) => countChart(name, Versions, events))),
      card({ id: 'scaling-events', title: 'Scaling events' }, resourceView(scaling, () =>
        (events.length ? h('div.clipped', { tabindex: 0 }, eventList(events)) : h('p.muted', 'This group has not been scaled.')))));
  };

  return (job) => [
    card({ id: 'groups', title: 'Groups' }, resourceView(health, (counts) => pages.view(job.TaskGroups, (groups) => groupTable(job, groups, counts)))),
    hasCount(job) && chart(job),
  ];
}
