// A job's versions, with their diffs and a button to revert to each.

import { confirmButton } from '../components/dialog.js';
import { diffView } from '../components/diff.js';
import { card, relativeTime } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { may } from '../core/rights.js';

/** @import { Resource } from '../core/resource.js' */
/** @import { JobTab } from './page.js' */

/**
 * The revert is refused if the job has had another version since the button was pressed.
 * @param {Api.Job} job
 * @param {Api.Job} target
 */
export function revertButton(job, { Version: version, Stop }) {
  const replaces = `Version ${version} is submitted again, with its counts, and takes the place of version ${job.Version}.`;
  return may('submit-job', job.Namespace) && confirmButton(`Revert to version ${version}`, {
    question: `Revert ${job.ID} to version ${version}?`,
    effect: Stop ? `Version ${version} is a stopped one, so this stops the job and all its allocations.` : `${replaces}${job.Stop ? ' The job is stopped now, so this starts it.' : ''}`,
    done: `Reverting to version ${version}.`,
    danger: Stop,
  }, () => post(v1`/job/${job.ID}/revert`, { JobID: job.ID, JobVersion: version, EnforcePriorVersion: job.Version }, { namespace: job.Namespace }));
}

/**
 * A rollback is the version that was written in the very commit in which a deployment failed.
 * @param {Api.Job} version
 * @param {Api.Job[]} versions
 * @param {Api.Deployment[]} deployments
 */
function outcomeOf(version, versions, deployments) {
  const failures = deployments.filter(({ Status, JobCreateIndex }) => Status === 'failed' && JobCreateIndex === version.CreateIndex);
  const own = failures.find(({ JobVersion }) => JobVersion === version.Version);
  const undone = failures.find(({ ModifyIndex, JobVersion }) => ModifyIndex === version.JobModifyIndex && JobVersion < version.Version);
  return {
    badges: [
      own && badge('failed'),
      own && versions.some(({ JobModifyIndex, Version }) => JobModifyIndex === own.ModifyIndex && Version > version.Version) && badge('rolled back', 'warn'),
      undone && badge(`rollback of version ${undone.JobVersion}`, 'warn'),
    ],
    reason: own && h('p.muted', own.StatusDescription),
  };
}

/** @type {JobTab} */
export function versionsTab(live, { id, namespace }) {
  /** @type {Resource<Api.JobVersions>} */
  const history = live.read('history with diffs', () => get(v1`/job/${id}/versions`, { namespace, diffs: true }));
  /** @type {Resource<Api.Deployment[]>} */
  const deployments = live.read('deployments', () => get(v1`/job/${id}/deployments`, { namespace }));
  return (job) => resourceView(history, ({ Versions, Diffs }) => Versions.map((version, at) => {
    const older = Versions[at + 1];
    const { badges, reason } = outcomeOf(version, Versions, deployments.value ?? []);
    return card({
      id: `version-${version.Version}`,
      title: [`Version ${version.Version}`, at === 0 && (job.Waiting ? badge('held', 'warn') : badge('current')), version.Stable && badge('stable'), version.Stop && badge('stopped'), badges],
      aside: [h('span.muted', relativeTime(version.SubmitTime)), at > 0 && revertButton(Versions[0], version)],
    },
    reason,
    older && older.Version !== version.Version - 1 && h('p.muted', `Compared with version ${older.Version}. Those between are no longer kept.`),
    older && Diffs ? diffView(Diffs[at]) : h('p.muted', version.Version === 0 ? 'The first version.' : 'The oldest version that is kept.'));
  }));
}
