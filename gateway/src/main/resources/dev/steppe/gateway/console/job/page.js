// One job: its heading, and whichever of its tabs is open.

import { chosenTab, heading, relativeTime } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { equals, get, v1 } from '../core/api.js';
import { isPermanent } from '../core/resource.js';
import { currentLocation, paths, redirect } from '../core/router.js';
import { kindOf } from '../jobs/table.js';
import { jobButtons } from './buttons/lifecycle.js';
import { definitionTab } from './definition.js';
import { evaluationsTab } from './evaluations.js';
import { statusTab } from './status.js';
import { usageTab } from './usage.js';
import { versionsTab } from './versions.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/**
 * @typedef {{id: string, namespace: string}} JobKey
 * @typedef {(live: LiveData, key: JobKey, health: Resource<Api.JobHealth>) => (job: Api.Job) => Child} JobTab
 */

/** @type {[string, string, JobTab][]} */
const TABS = [['', 'Status', statusTab], ['usage', 'Usage', usageTab], ['versions', 'Versions', versionsTab], ['evaluations', 'Evaluations', evaluationsTab], ['definition', 'Definition', definitionTab]];

/**
 * Parses `ID@namespace`, `ID?namespace=`, or the ID alone.
 * @param {string} name
 * @returns {JobKey}
 */
function keyOf(name) {
  const namespace = currentLocation().query.get('namespace');
  const at = namespace ? -1 : name.lastIndexOf('@');
  return at < 0 ? { id: name, namespace: namespace || 'default' } : { id: name.slice(0, at), namespace: name.slice(at + 1) };
}

/**
 * `nomad ui` may leave the namespace out, and does not mark an `@` that is part of the ID.
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function redirectToOnlyJobNamed(name, signal) {
  /** @type {Api.JobBase[]} */
  const found = await get(v1`/jobs`, { namespace: '*', prefix: name, filter: equals('ID', name), per_page: 2 }).catch(() => []);
  if (found.length === 1 && !signal.aborted) {
    redirect(paths.job(name, found[0].Namespace));
  }
}

/** @param {LiveData} live @param {string} name @returns {Page} */
export function jobPage(live, name) {
  const key = keyOf(name);
  const { id, namespace } = key;
  const tab = chosenTab(TABS, (other) => paths.job(id, namespace, { tab: other }));
  /** @type {Resource<Api.Job>} */
  const resource = live.read(`job in ${namespace}`, () => get(v1`/job/${id}`, { namespace }).catch(async (error) => {
    if (isPermanent(error) && !currentLocation().query.has('namespace')) {
      await redirectToOnlyJobNamed(name, live.signal);
    }
    throw error;
  }));
  /** @type {Resource<Api.JobHealth>} */
  const health = live.read(`health in ${namespace}`, () => get(v1`/steppe/job/${id}/health`, { namespace }));
  const content = tab.create(live, key, health);
  live.follow(() => ({ namespace, topic: ['Job', 'Allocation', 'Evaluation', 'Deployment'].map((topic) => `${topic}:${id}`) }));

  return {
    title: () => id,
    view: () => {
      const job = resource.value;
      /** @type {Breadcrumb[]} */
      const parentLink = job?.ParentID ? [[job.ParentID, paths.job(job.ParentID, namespace)]] : [];
      return [
        heading({
          title: id,
          trail: [['Jobs', paths.jobs()], [namespace, paths.jobs({ namespace })], ...parentLink],
          badges: health.value && badge(health.value.Condition),
          summary: job && [job.Name !== id && `${job.Name} · `, `${kindOf(job)} · version ${job.Version} · priority ${job.Priority} · submitted `, relativeTime(job.SubmitTime)],
          actions: job && jobButtons(job, health.value),
        }),
        resourceView(resource, (value) => [tab.bar(), content(value)]),
      ];
    },
  };
}
