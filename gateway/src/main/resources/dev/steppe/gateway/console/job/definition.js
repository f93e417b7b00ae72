// A job as it was written, and as it is stored.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { toggle } from '../parts/fields.js';
import { card, notice } from '../parts/layout.js';
import { loaded } from '../parts/states.js';

const isChanged = (part) => part.Type !== 'None';

/** Whether a diff is no more than scaling, stopping or starting, which make a version without a source text. */
function keepsSpec({ Fields, Objects, TaskGroups, Tasks }) {
  return (Fields ?? []).filter(isChanged).every(({ Name }) => Name === 'Count' || Name === 'Stop')
    && ![...(Objects ?? []), ...(Tasks ?? [])].some(isChanged)
    && (TaskGroups ?? []).every(keepsSpec);
}

/** @returns {Promise<{job: any, source: any}>} the source is null unless a text was kept that still describes the job */
export async function definitionOf(id, namespace) {
  const { Versions, Diffs } = await get(v1`/job/${id}/versions`, { namespace, diffs: true });
  const [job] = Versions;
  for (const [at, { Version: version }] of Versions.entries()) {
    const source = await get(v1`/job/${id}/submission`, { namespace, version }).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (source || !Diffs?.[at] || !keepsSpec(Diffs[at])) {
      return { job, source };
    }
  }
  return { job, source: null };
}

/** @returns {string} a warning if the text is older than the job's counts */
export const caveatOf = ({ job, source }) =>
  (source && source.Version !== job.Version ? `This is the text of version ${source.Version}. The job has since been scaled, stopped or started, so its counts may differ.` : '');

/** @type {import('./page.js').JobTab} */
export function definitionTab(live, { id, namespace }) {
  const definition = live.read('definition', () => definitionOf(id, namespace));
  let form = 'Source';
  return () => loaded(definition, ({ job, source }) => card({
    id: 'definition',
    title: `Version ${job.Version}`,
    aside: source ? toggle('Form', ['Source', 'JSON'], form, (other) => (form = other)) : h('span.muted', 'This version has no source text.'),
  },
  form === 'Source' && caveatOf({ job, source }) && notice('info', caveatOf({ job, source })),
  h('pre.listing', { tabindex: 0 }, source && form === 'Source' ? source.Source : JSON.stringify(job, null, 2))));
}
