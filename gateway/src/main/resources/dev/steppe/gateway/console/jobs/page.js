// The list of jobs.

import { allOf, equals, get, holds, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { paths, place, remember } from '../core/router.js';
import { choice, searchBox } from '../parts/fields.js';
import { heading } from '../parts/layout.js';
import { empty, loaded } from '../parts/states.js';
import { RemotePages } from '../parts/table.js';
import { jobTable } from './table.js';

/** @param {import('../core/live.js').Live} live @returns {import('../main.js').Page} */
export function jobsPage(live) {
  const wanted = Object.fromEntries(['search', 'namespace', 'status', 'type'].map((name) => [name, place().query.get(name) ?? '']));
  const namespace = () => wanted.namespace || '*';
  const pages = new RemotePages(live, v1`/jobs`, () => ({
    namespace: namespace(),
    filter: allOf(holds('ID', wanted.search.trim()), equals('Status', wanted.status), equals('Type', wanted.type)),
  }));
  const namespaces = new Resource(() => get(v1`/namespaces`));
  namespaces.refresh();
  live.follow(() => ({ topic: ['Job', 'Allocation', 'Evaluation'] }));

  const narrow = (name) => (value) => {
    wanted[name] = value;
    remember(wanted);
    pages.reset();
  };
  const submit = () => h('a.button.primary', { href: paths.submit() }, 'Submit a job');
  const none = () => (Object.values(wanted).some(Boolean)
    ? empty('No job matches', 'Try a shorter search, or fewer filters.')
    : empty('No jobs yet', 'Paste a job file, see its plan, and run it.', submit()));

  return {
    title: () => 'Jobs',
    view: () => [
      heading({ title: 'Jobs', actions: submit() }),
      h('div.row.filters',
        searchBox('Filter by ID', wanted.search, narrow('search')),
        choice('Namespace', [['', 'All namespaces'], ...(namespaces.value ?? []).map(({ Name }) => Name)], wanted.namespace, narrow('namespace')),
        choice('Status', [['', 'Any status'], 'running', 'pending', 'dead'], wanted.status, narrow('status')),
        choice('Type', [['', 'Any type'], 'service', 'batch', 'system', 'sysbatch'], wanted.type, narrow('type'))),
      h('div.card', { id: 'jobs' }, loaded(pages.resource, ({ rows }) => [rows.length ? jobTable(rows) : none(), pages.controls()])),
    ],
  };
}
