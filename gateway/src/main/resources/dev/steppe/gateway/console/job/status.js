// The first tab of a job: what is rolling out, what waits, and what runs.

import { allocationTable } from '../components/allocations.js';
import { select } from '../components/fields.js';
import { card, relativeTime } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { addressFilters, ServerPagination } from '../components/table.js';
import { allOf, equals, get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { dateTime } from '../core/format.js';
import { jobTable, kindOf } from '../jobs/table.js';
import { aboutCard } from './about.js';
import { actionsPanel } from './buttons/actions.js';
import { pipelinePanel } from './charts/pipeline.js';
import { problemsPanel } from './explanation.js';
import { groupsPanel } from './groups.js';
import { rolloutPanel } from './rollout.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */
/** @import { JobKey, JobTab } from './page.js' */

const PAGE_SIZE = 25;

/** @param {LiveData} live @param {JobKey} key @returns {(job: Api.Job) => Child} */
function allocationsPanel(live, { id, namespace }) {
  const { values: filters, set: setFilter } = addressFilters(['status', 'group'], () => pages.reset());
  const query = () => ({ namespace, reverse: true, filter: allOf(equals('ClientStatus', filters.status), equals('TaskGroup', filters.group)) });
  /** @type {ServerPagination<Api.AllocationListItem>} */
  const pages = new ServerPagination(live, v1`/job/${id}/allocations`, query, PAGE_SIZE);
  /** @param {Api.Job} job */
  const filterControls = ({ TaskGroups }) => [
    TaskGroups.length > 1 && select('Group', [['', 'All groups'], ...TaskGroups.map(({ Name }) => Name)], filters.group, setFilter('group')),
    select('Status', [['', 'Any status'], 'running', 'pending', 'failed', 'lost', 'unknown', 'complete'], filters.status, setFilter('status')),
  ];
  return (job) => card({ id: 'allocations', title: 'Allocations', aside: filterControls(job) }, resourceView(pages.resource, ({ rows }) => [
    rows.length ? allocationTable(rows, 'Node') : emptyState(filters.status || filters.group ? 'No allocation matches' : 'No allocations'),
    pages.controls(),
  ]));
}

/** @param {LiveData} live @param {JobKey} key @returns {(job: Api.Job, health: Api.JobHealth | undefined) => Child} */
function launchesPanel(live, { id, namespace }) {
  /** @type {ServerPagination<Api.JobHealth>} */
  const pages = new ServerPagination(live, v1`/steppe/jobs`, () => ({ namespace, prefix: `${id}/`, filter: equals('ParentID', id), reverse: true }), PAGE_SIZE);
  pages.resource.refresh();
  live.follow(() => ({ namespace, topic: ['Job', 'Allocation'] }));
  /** @param {Api.Job} job @param {Api.Time | null | undefined} next */
  const schedule = ({ Periodic }, next) => Periodic && [
    h('code', Periodic.Spec || Periodic.Specs?.join(', ')),
    h('span.muted', Periodic.TimeZone),
    next ? h('span', `Next launch: ${dateTime(next)}, `, relativeTime(next)) : 'No launch is due',
  ];
  return (job, health) => card({ id: 'launches', title: 'Launches', aside: schedule(job, health?.NextLaunch) }, resourceView(pages.resource, ({ rows }) => [
    rows.length ? jobTable(rows) : emptyState('No launches yet', 'Each run of this job appears here as a job of its own.'),
    pages.controls(),
  ]));
}

/** @type {JobTab} */
export function statusTab(live, key, health) {
  /** @type {Resource<Api.JobVersions>} */
  const history = live.read('history', () => get(v1`/job/${key.id}/versions`, { namespace: key.namespace }));
  /** @type {Resource<Api.Deployment | null>} */
  const deployment = live.read('deployment', () => get(v1`/job/${key.id}/deployment`, { namespace: key.namespace }));
  const problems = problemsPanel(live, key, health);
  const pipeline = pipelinePanel(live, key);
  const rollout = rolloutPanel(deployment, history, health);
  const panels = [groupsPanel(live, key, history, health), allocationsPanel(live, key), actionsPanel()];
  /** @type {ReturnType<typeof launchesPanel> | undefined} */
  let launches;
  return (job) => [
    aboutCard(job),
    rollout(job),
    problems(),
    pipeline(job, health.value),
    kindOf(job) === job.Type ? panels.map((panel) => panel(job)) : (launches ??= launchesPanel(live, key))(job, health.value),
  ];
}
