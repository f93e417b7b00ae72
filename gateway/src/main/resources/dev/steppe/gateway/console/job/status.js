// The first tab of a job: what is rolling out, what waits, and what runs.

import { allOf, equals, get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { jobTable, kindOf } from '../jobs/table.js';
import { allocationTable } from '../parts/allocations.js';
import { choice } from '../parts/fields.js';
import { card } from '../parts/layout.js';
import { empty, loaded } from '../parts/states.js';
import { RemotePages } from '../parts/table.js';
import { waitingPanel } from './explanation.js';
import { groupsPanel } from './groups.js';
import { rolloutPanel } from './rollout.js';

const PAGE_SIZE = 25;

function allocationsPanel(live, { id, namespace }) {
  const wanted = { status: '', group: '' };
  const query = () => ({ namespace, reverse: true, filter: allOf(equals('ClientStatus', wanted.status), equals('TaskGroup', wanted.group)) });
  const pages = new RemotePages(live, v1`/job/${id}/allocations`, query, PAGE_SIZE);
  const narrow = (name) => (value) => {
    wanted[name] = value;
    pages.reset();
  };
  const filters = ({ TaskGroups }) => [
    TaskGroups.length > 1 && choice('Group', [['', 'All groups'], ...TaskGroups.map(({ Name }) => Name)], wanted.group, narrow('group')),
    choice('Status', [['', 'Any status'], 'running', 'pending', 'failed', 'lost', 'unknown', 'complete'], wanted.status, narrow('status')),
  ];
  return (job) => card({ id: 'allocations', title: 'Allocations', aside: filters(job) }, loaded(pages.resource, ({ rows }) => [
    rows.length ? allocationTable(rows, 'Node') : empty(wanted.status || wanted.group ? 'No allocation matches' : 'No allocations'),
    pages.controls(),
  ]));
}

function launchesPanel(live, { id, namespace }) {
  const pages = new RemotePages(live, v1`/jobs`, () => ({ namespace, prefix: `${id}/`, filter: equals('ParentID', id), reverse: true }), PAGE_SIZE);
  pages.resource.refresh();
  live.follow(() => ({ namespace, topic: ['Job'] }));
  const schedule = ({ Periodic }) => Periodic && [h('code', Periodic.Spec || Periodic.Specs?.join(', ')), h('span.muted', Periodic.TimeZone)];
  return (job) => card({ id: 'launches', title: 'Launches', aside: schedule(job) }, loaded(pages.resource, ({ rows }) => [
    rows.length ? jobTable(rows) : empty('No launches yet', 'Each run of this job appears here as a job of its own.'),
    pages.controls(),
  ]));
}

/** @type {import('./page.js').JobTab} */
export function statusTab(live, key) {
  const history = live.read('history', () => get(v1`/job/${key.id}/versions`, { namespace: key.namespace }));
  const summary = live.read('summary', () => get(v1`/job/${key.id}/summary`, { namespace: key.namespace }));
  const panels = [rolloutPanel(live, key, history), waitingPanel(live, key, summary), groupsPanel(live, key, history, summary), allocationsPanel(live, key)];
  let launches;
  return (job) => (kindOf(job) === job.Type ? panels.map((panel) => panel(job)) : (launches ??= launchesPanel(live, key))(job));
}
