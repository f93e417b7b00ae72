import { h } from '../core/dom.js';
import { paths } from '../core/router.js';
import { allocationCounts, legend } from '../parts/bars.js';
import { when } from '../parts/layout.js';
import { badge, jobStatus } from '../parts/status.js';
import { table } from '../parts/table.js';

export const kindOf = (job) => (job.ParentID ? job.Type : job.Periodic ? 'periodic' : job.ParameterizedJob ? 'parameterized' : job.Type);

function work(job) {
  if (kindOf(job) === job.Type) {
    return allocationCounts(Object.values(job.JobSummary?.Summary ?? {}));
  }
  const { Running = 0, Pending = 0, Dead = 0 } = job.JobSummary?.Children ?? {};
  return Running + Pending + Dead ? legend([['running', Running], ['pending', Pending], ['ended', Dead]]) : h('span.muted', 'No launches');
}

/** @param {any[]} jobs as `/v1/jobs` lists them */
export function jobTable(jobs) {
  return table([
    ['Job', (job) => h('a.strong', { href: paths.job(job.ID, job.Namespace) }, job.ID)],
    ['Status', (job) => badge(jobStatus(job))],
    ['Allocations', work],
    ['Type', kindOf, 'wide'],
    ['Namespace', (job) => job.Namespace, 'wide'],
    ['Priority', (job) => job.Priority, 'wide number'],
    ['Submitted', (job) => when(job.SubmitTime), 'wide number'],
  ], jobs, (job) => `${job.Namespace}/${job.ID}`);
}
