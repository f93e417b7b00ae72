// A job's groups, and the count of one of them over time.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { mebibytes, megahertz, number, sum } from '../core/format.js';
import { allocationCounts } from '../parts/bars.js';
import { choice } from '../parts/fields.js';
import { card, when } from '../parts/layout.js';
import { loaded } from '../parts/states.js';
import { badge } from '../parts/status.js';
import { LocalPages, table } from '../parts/table.js';
import { countChart } from './count-chart.js';
import { openScaleDialog } from './scale.js';

const hasCount = (job) => job.Type === 'service' || job.Type === 'batch';

function needs({ Tasks }) {
  const total = (name) => sum(Tasks, (task) => task.Resources?.[name] ?? 0);
  return `${total('Cores') ? `${total('Cores')} cores` : megahertz(total('CPU'))} · ${mebibytes(total('MemoryMB'))}`;
}

function groupTable(job, groups, summary) {
  return table([
    ['Group', (group) => h('b', group.Name)],
    ['Allocations', (group) => allocationCounts([summary.Summary?.[group.Name] ?? {}])],
    ['Tasks', (group) => group.Tasks.map((task) => `${task.Name} (${task.Driver})`).join(', '), 'wide'],
    ['Each needs', needs, 'wide'],
    hasCount(job) && ['Count', ({ Count, Scaling }) => [h('b', number(Count)), Scaling && h('span.muted.wide', ` (${Scaling.Min}–${Scaling.Max})`)], 'number'],
    hasCount(job) && ['', (group) => h('button', { 'aria-label': `Scale ${group.Name}`, disabled: job.Stop, onclick: () => openScaleDialog(job, group.Name) }, 'Scale'), 'number'],
  ], groups, (group) => group.Name);
}

function eventList(events) {
  return h('ul.entries', events.map((event) => h('li',
    h('div.spread',
      event.Error ? badge('error') : h('b', Number.isInteger(event.Count) ? `${number(event.PreviousCount)} → ${number(event.Count)}` : 'Note'),
      h('span.muted', when(event.Time))),
    event.Message && h('span.muted', event.Message))));
}

/** @param {import('./page.js').JobKey} key @returns {(job: any) => any} */
export function groupsPanel(live, { id, namespace }, history, summary) {
  const scaling = live.read('scaling', () => get(v1`/job/${id}/scale`, { namespace }));
  const pages = new LocalPages(10);
  let charted = '';

  const chart = (job) => {
    const names = job.TaskGroups.map((group) => group.Name);
    const name = names.includes(charted) ? charted : names[0];
    const events = scaling.value?.TaskGroups?.[name]?.Events ?? [];
    return h('div.columns.even',
      card({ id: 'count', title: 'Count over time', aside: names.length > 1 && choice('Group to chart', names, name, (other) => (charted = other)) },
        loaded(history, ({ Versions }) => countChart(name, Versions, events))),
      card({ id: 'scaling-events', title: 'Scaling events' }, loaded(scaling, () =>
        (events.length ? h('div.clipped', { tabindex: 0 }, eventList(events)) : h('p.muted', 'This group has not been scaled.')))));
  };

  return (job) => [
    card({ id: 'groups', title: 'Groups' }, loaded(summary, (counts) => pages.view(job.TaskGroups, (groups) => groupTable(job, groups, counts)))),
    hasCount(job) && chart(job),
  ];
}
