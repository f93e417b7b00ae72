// A job as it was written, and as it is stored.

import { toggle } from '../components/fields.js';
import { card, notice } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { get, nullIfMissing, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { variablesOf } from '../submit/job-file.js';

/** @import { JobTab } from './page.js' */

/** @typedef {{job: Api.Job, source: Api.JobSubmission | null}} JobDefinition */

/** @param {Api.Change} part */
const isChanged = (part) => part.Type !== 'None';

/**
 * Whether a diff only scales, stops or starts the job. Those changes make a version without a source text.
 * @param {Api.Diff} diff
 * @returns {boolean}
 */
export function keepsSpec({ Fields, Objects, TaskGroups, Tasks }) {
  return (Fields ?? []).filter(isChanged).every(({ Name }) => Name === 'Count' || Name === 'Stop')
    && ![...(Objects ?? []), ...(Tasks ?? [])].some(isChanged)
    && (TaskGroups ?? []).every(keepsSpec);
}

/**
 * The source is null unless a stored text still describes the job.
 * @param {string} id
 * @param {string} namespace
 * @returns {Promise<JobDefinition>}
 */
export async function loadDefinition(id, namespace) {
  /** @type {Api.JobVersions} */
  const { Versions, Diffs } = await get(v1`/job/${id}/versions`, { namespace, diffs: true });
  const [job] = Versions;
  for (const [at, { Version: version }] of Versions.entries()) {
    /** @type {Api.JobSubmission | null} */
    const source = await get(v1`/job/${id}/submission`, { namespace, version }).catch(nullIfMissing);
    if (source || !Diffs?.[at] || !keepsSpec(Diffs[at])) {
      return { job, source };
    }
  }
  return { job, source: null };
}

/**
 * A warning if the source text is older than the job's counts, or else the empty string.
 * @param {JobDefinition} definition
 */
const staleSourceWarning = ({ job, source }) =>
  (source && source.Version !== job.Version ? `This is the text of version ${source.Version}. The job has since been scaled, stopped or started, so its counts may differ.` : '');

/** @type {JobTab} */
export function definitionTab(live, { id, namespace }) {
  const definition = live.read('definition', () => loadDefinition(id, namespace));
  let form = 'Source';
  return () => resourceView(definition, ({ job, source }) => card({
    id: 'definition',
    title: `Version ${job.Version}`,
    aside: source ? toggle('Form', ['Source', 'JSON'], form, (other) => (form = other)) : h('span.muted', 'This version has no source text.'),
  },
  form === 'Source' && staleSourceWarning({ job, source }) && notice('info', staleSourceWarning({ job, source })),
  source && variablesOf(source) && [h('h3', 'Variables in use'), h('pre.listing', { id: 'variables-in-use', tabindex: 0 }, variablesOf(source)), h('h3', 'Job file')],
  h('pre.listing', { tabindex: 0 }, source && form === 'Source' ? source.Source : JSON.stringify(job, null, 2))));
}
