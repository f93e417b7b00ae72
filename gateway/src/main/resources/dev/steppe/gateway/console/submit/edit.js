// Editing a job that exists, without undoing what others have done to it meanwhile.

import { get, nullIfMissing, v1 } from '../core/api.js';
import { number } from '../core/format.js';
import { keepsSpec, loadDefinition } from '../job/definition.js';
import { readJob, variablesOf } from './job-file.js';

/** @import { Draft } from './draft.js' */

/** @param {string} id @param {string} namespace @returns {Promise<Draft>} */
export async function draftOfJob(id, namespace) {
  const { job, source } = await loadDefinition(id, namespace);
  const draft = { namespace, source: source?.Source ?? JSON.stringify({ ...job, Stop: false, Waiting: undefined }, null, 2), variables: source ? variablesOf(source) : '' };
  const written = (await readJob(draft)).job ?? job;
  const counts = Object.fromEntries(written.TaskGroups.map(({ Name, Count }) => [Name, Count]));
  return { ...draft, opened: { version: job.Version, createIndex: job.CreateIndex, counts } };
}

/**
 * Gives each group whose count was not edited the count that it has now, and finds the releases that came since.
 * @param {Api.Job} job changed in place
 * @param {Draft['opened']} opened
 */
export async function mergeWithCluster(job, opened) {
  /** @type {Api.JobVersions | null} */
  const history = await get(v1`/job/${job.ID}/versions`, { namespace: job.Namespace, diffs: true }).catch(nullIfMissing);
  const current = history?.Versions[0];
  if (!opened || !history || !current) {
    return { current, kept: [], undone: [] };
  }
  const kept = job.TaskGroups.flatMap((group) => {
    const { Name, Count, Scaling } = group;
    const present = current.TaskGroups.find((it) => it.Name === Name)?.Count;
    if (present === undefined || Count !== opened.counts[Name]) {
      return [];
    }
    group.Count = Math.min(Math.max(present, Scaling?.Min ?? 0), Scaling?.Max ?? Infinity);
    // The policy's minimum would otherwise default to the count that is kept.
    group.Scaling = Scaling && { ...Scaling, Min: Scaling.Min ?? Count ?? 1 };
    return group.Count === (Count ?? 1) ? [] : [`${Name} keeps its present count of ${number(group.Count)}. To change it, edit the count.`];
  });
  const recreated = current.CreateIndex !== opened.createIndex;
  const undone = history.Versions.filter(({ Version }, at) => recreated || (Version > opened.version && !(history.Diffs?.[at] && keepsSpec(history.Diffs[at]))));
  return { current, kept, undone };
}
