import { allocationCounts, legend } from '../components/bars.js';
import { relativeTime } from '../components/layout.js';
import { badge } from '../components/status.js';
import { table } from '../components/table.js';
import { h } from '../core/dom.js';
import { timeAgo } from '../core/format.js';
import { paths } from '../core/router.js';

/** From the worst to the best. */
export const CONDITIONS = ['failed', 'degraded', 'waiting', 'rolled-back', 'starting', 'healthy', 'complete', 'stopped'];

/** @param {Api.Job} job */
export const kindOf = (job) => (job.ParentID ? job.Type : job.Periodic ? 'periodic' : job.ParameterizedJob ? 'parameterized' : job.Type);

/** @param {Api.JobHealth} job */
function countsCell({ Kind, Groups, Launches: { Running, Pending, Dead }, NextLaunch }) {
  if (Kind !== 'periodic' && Kind !== 'parameterized') {
    return allocationCounts(Object.values(Groups ?? {}));
  }
  return [
    Running + Pending + Dead ? legend([['running', Running], ['pending', Pending], ['ended', Dead]]) : h('div.muted', 'No launches'),
    NextLaunch && h('div.legend', `next ${timeAgo(NextLaunch)}`),
  ];
}

/** @param {Api.JobHealth[]} jobs */
export function jobTable(jobs) {
  return table([
    ['Job', (job) => [h('a.strong', { href: paths.job(job.ID, job.Namespace) }, job.ID), job.Name !== job.ID && h('div.muted', job.Name)]],
    ['Health', (job) => h('span', { title: job.Problems[0]?.Text }, badge(job.Condition))],
    ['Allocations', countsCell],
    ['Type', (job) => job.Kind, 'wide'],
    ['Namespace', (job) => job.Namespace, 'wide'],
    ['Priority', (job) => job.Priority, 'wide number'],
    ['Submitted', (job) => relativeTime(job.SubmitTime), 'wide number'],
  ], jobs, (job) => `${job.Namespace}/${job.ID}`);
}
