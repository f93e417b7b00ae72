// The list of jobs.

import { searchBox, select } from '../components/fields.js';
import { heading } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { addressFilters, ServerPagination } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { may } from '../core/rights.js';
import { paths } from '../core/router.js';
import { CONDITIONS, jobTable } from './table.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const submitLink = () => may('submit-job') && h('a.button.primary', { href: paths.submit() }, 'Submit a job');

export const noJobsYet = () => (may('management')
  ? emptyState('No jobs yet', 'Paste a job file, see its plan, and run it.', submitLink())
  : emptyState('No jobs that your token may list', 'Other namespaces may have some.', submitLink()));

/** @param {LiveData} live @returns {Page} */
export function jobsPage(live) {
  const { values: filters, set } = addressFilters(['search', 'namespace', 'condition', 'kind'], () => pages.reset());
  /** @type {ServerPagination<Api.JobHealth>} */
  const pages = new ServerPagination(live, v1`/steppe/jobs`, () => ({ ...filters, namespace: filters.namespace || '*', search: filters.search.trim() }));
  /** @type {Resource<Api.Namespace[]>} */
  const namespaces = live.once(() => get(v1`/namespaces`));
  live.follow(() => ({ topic: ['Job', 'Allocation', 'Evaluation', 'Deployment'] }));
  const none = () => (Object.values(filters).some(Boolean) ? emptyState('No job matches', 'Try a shorter search, or fewer filters.') : noJobsYet());

  return {
    title: () => 'Jobs',
    view: () => [
      heading({ title: 'Jobs', actions: submitLink() }),
      h('div.row.filters',
        searchBox('Filter by name or ID', filters.search, set('search')),
        select('Namespace', [['', 'All namespaces'], ...(namespaces.value ?? []).map(({ Name }) => Name)], filters.namespace, set('namespace')),
        select('Health', [['', 'Any health'], ...CONDITIONS], filters.condition, set('condition')),
        select('Type', [['', 'Any type'], 'service', 'batch', 'system', 'sysbatch', 'periodic', 'parameterized'], filters.kind, set('kind'))),
      h('div.card', { id: 'jobs' }, resourceView(pages.resource, ({ rows }) => [rows.length ? jobTable(rows) : none(), pages.controls()])),
    ],
  };
}
