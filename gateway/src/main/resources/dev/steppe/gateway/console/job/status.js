// The first tab of a job: what is rolling out, what waits, and what runs.

import { allocationTable } from '../components/allocations.js';
import { select } from '../components/fields.js';
import { card } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { ServerPagination } from '../components/table.js';
import { allOf, equals, get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { jobTable, kindOf } from '../jobs/table.js';
import { aboutCard } from './about.js';
import { waitingPanel } from './explanation.js';
import { groupsPanel } from './groups.js';
import { rolloutPanel } from './rollout.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */
/** @import { JobKey, JobTab } from './page.js' */

const PAGE_SIZE = 25;

/** @param {LiveData} live @param {JobKey} key @returns {(job: Api.Job) => Child} */
function allocationsPanel(live, { id, namespace }) {
  const filters = { status: '', group: '' };
  const query = () => ({ namespace, reverse: true, filter: allOf(equals('ClientStatus', filters.status), equals('TaskGroup', filters.group)) });
  /** @type {ServerPagination<Api.AllocationListItem>} */
  const pages = new ServerPagination(live, v1`/job/${id}/allocations`, query, PAGE_SIZE);
  /** @param {keyof typeof filters} name @returns {(value: string) => void} */
  const setFilter = (name) => (value) => {
    filters[name] = value;
    pages.reset();
  };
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

/** @param {LiveData} live @param {JobKey} key @returns {(job: Api.Job) => Child} */
function launchesPanel(live, { id, namespace }) {
  /** @type {ServerPagination<Api.JobListItem>} */
  const pages = new ServerPagination(live, v1`/jobs`, () => ({ namespace, prefix: `${id}/`, filter: equals('ParentID', id), reverse: true }), PAGE_SIZE);
  pages.resource.refresh();
  live.follow(() => ({ namespace, topic: ['Job'] }));
  /** @param {Api.Job} job */
  const schedule = ({ Periodic }) => Periodic && [h('code', Periodic.Spec || Periodic.Specs?.join(', ')), h('span.muted', Periodic.TimeZone)];
  return (job) => card({ id: 'launches', title: 'Launches', aside: schedule(job) }, resourceView(pages.resource, ({ rows }) => [
    rows.length ? jobTable(rows) : emptyState('No launches yet', 'Each run of this job appears here as a job of its own.'),
    pages.controls(),
  ]));
}

/** @type {JobTab} */
export function statusTab(live, key) {
  /** @type {Resource<Api.JobVersions>} */
  const history = live.read('history', () => get(v1`/job/${key.id}/versions`, { namespace: key.namespace }));
  /** @type {Resource<Api.JobSummary>} */
  const summary = live.read('summary', () => get(v1`/job/${key.id}/summary`, { namespace: key.namespace }));
  /** @type {Resource<Api.Deployment | null>} */
  const deployment = live.read('deployment', () => get(v1`/job/${key.id}/deployment`, { namespace: key.namespace }));
  const panels = [rolloutPanel(deployment, history), waitingPanel(live, key, summary, deployment), groupsPanel(live, key, history, summary), allocationsPanel(live, key)];
  /** @type {((job: Api.Job) => Child) | undefined} */
  let launches;
  return (job) => [aboutCard(job), kindOf(job) === job.Type ? panels.map((panel) => panel(job)) : (launches ??= launchesPanel(live, key))(job)];
}
