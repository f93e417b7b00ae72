// One job: its heading, and whichever of its tabs is open.

import { equals, get, post, request, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { isLasting } from '../core/resource.js';
import { paths, place, redirect } from '../core/router.js';
import { kindOf } from '../jobs/table.js';
import { askingButton } from '../parts/dialog.js';
import { heading, tabs, when } from '../parts/layout.js';
import { loaded } from '../parts/states.js';
import { badge, jobStatus } from '../parts/status.js';
import { definitionTab } from './definition.js';
import { evaluationsTab } from './evaluations.js';
import { statusTab } from './status.js';
import { versionsTab } from './versions.js';

/**
 * @typedef {{id: string, namespace: string}} JobKey
 * @typedef {(live: import('../core/live.js').Live, key: JobKey) => (job: any) => any} JobTab
 */

const LABELS = { '': 'Status', versions: 'Versions', evaluations: 'Evaluations', definition: 'Definition' };
const TABS = new Map([['', statusTab], ['versions', versionsTab], ['evaluations', evaluationsTab], ['definition', definitionTab]]);

/** `ID@namespace`, `ID?namespace=`, or the ID alone. @returns {JobKey} */
function keyOf(name) {
  const namespace = place().query.get('namespace');
  const at = namespace ? -1 : name.lastIndexOf('@');
  return at < 0 ? { id: name, namespace: namespace || 'default' } : { id: name.slice(0, at), namespace: name.slice(at + 1) };
}

/** `nomad ui` may leave the namespace out, and does not mark an `@` that is part of the ID. */
async function redirectToOnlyJobNamed(name, signal) {
  const found = await get(v1`/jobs`, { namespace: '*', prefix: name, filter: equals('ID', name), per_page: 2 }).catch(() => []);
  if (found.length === 1 && !signal.aborted) {
    redirect(paths.job(name, found[0].Namespace));
  }
}

function actions(job) {
  const query = { namespace: job.Namespace };
  const start = () => post(v1`/jobs`, { Job: { ...job, Stop: false }, EnforceIndex: true, JobModifyIndex: job.JobModifyIndex }, query);
  const stop = () => request(v1`/job/${job.ID}`, { method: 'DELETE', query });
  return [
    h('a.button', { href: paths.submit({ job: job.ID, namespace: job.Namespace }) }, 'Edit'),
    job.Stop
      ? askingButton('Start', { question: `Start ${job.ID}?`, effect: 'It runs again as it was last submitted.', done: 'The job is starting.', primary: true }, start)
      : askingButton('Stop', { question: `Stop ${job.ID}?`, effect: 'All its allocations in this region stop. You can start it again.', done: 'The job is stopping.', danger: true }, stop),
  ];
}

/** @param {import('../core/live.js').Live} live @returns {import('../main.js').Page} */
export function jobPage(live, name) {
  const key = keyOf(name);
  const { id, namespace } = key;
  const tab = TABS.has(place().query.get('tab')) ? place().query.get('tab') : '';
  const resource = live.read(`job in ${namespace}`, () => get(v1`/job/${id}`, { namespace }).catch(async (error) => {
    if (isLasting(error) && !place().query.has('namespace')) {
      await redirectToOnlyJobNamed(name, live.signal);
    }
    throw error;
  }));
  const content = TABS.get(tab)(live, key);
  live.follow(() => ({ namespace, topic: ['Job', 'Allocation', 'Evaluation', 'Deployment'].map((topic) => `${topic}:${id}`) }));

  return {
    title: () => id,
    view: () => {
      const job = resource.value;
      return [
        heading({
          title: id,
          trail: [['Jobs', paths.jobs()], [namespace, paths.jobs({ namespace })], ...(job?.ParentID ? [[job.ParentID, paths.job(job.ParentID, namespace)]] : [])],
          badges: job && badge(jobStatus(job)),
          summary: job && [`${kindOf(job)} · version ${job.Version} · priority ${job.Priority} · submitted `, when(job.SubmitTime)],
          actions: job && actions(job),
        }),
        loaded(resource, () => [tabs(LABELS, tab, (other) => paths.job(id, namespace, { tab: other })), content(job)]),
      ];
    },
  };
}
