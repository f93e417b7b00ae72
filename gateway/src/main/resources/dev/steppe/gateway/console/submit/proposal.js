// A job that has been planned, and running exactly that.

import { ApiError, post, v1 } from '../core/api.js';
import { hasEnded, runAgain } from '../job/buttons/lifecycle.js';
import { mergeWithCluster } from './edit.js';

/** @import { Draft } from './draft.js' */

/**
 * @typedef {object} Proposal
 * @property {Api.Job} job
 * @property {Api.JobSubmission} submission
 * @property {Api.JobPlan} plan
 * @property {Api.Job | undefined} current the job as the cluster has it
 * @property {string[]} kept notes on the counts that stay as they are
 * @property {Api.Job[]} undone the releases made since the editor opened
 */

/** @param {Api.Job} job @param {Api.JobSubmission} submission @param {Draft['opened']} opened @returns {Promise<Proposal>} */
export async function propose(job, submission, opened) {
  const merged = await mergeWithCluster(job, opened);
  /** @type {Api.JobPlan} */
  const plan = await post(v1`/job/${job.ID}/plan`, { Job: job, Diff: true }, { namespace: job.Namespace });
  if (plan.JobModifyIndex !== (merged.current?.JobModifyIndex ?? 0) && opened) {
    throw new ApiError(409, 'The job changed while it was being planned. Plan it again.');
  }
  return { ...merged, job, submission, plan };
}

/**
 * Whether this job has ended, so that the same file would not start it again.
 * @param {Proposal} proposal
 */
export const isRerun = ({ current, plan }) => Boolean(current && hasEnded(current) && plan.Diff?.Type === 'None');

/** @param {Proposal} proposal */
export const changesNothing = (proposal) => proposal.plan.Diff?.Type === 'None' && !isRerun(proposal)
  && !Object.values(proposal.plan.Annotations?.DesiredTGUpdates ?? {}).some((it) => it.Place);

/** @param {Proposal} proposal */
export const runLabel = (proposal) => (proposal.undone.length ? 'Run anyway' : isRerun(proposal) ? 'Run again' : 'Run');

/** @param {Proposal} proposal */
export async function runProposal(proposal) {
  const { job, submission, plan, current } = proposal;
  const body = { Job: job, Submission: submission, EnforceIndex: true, JobModifyIndex: plan.JobModifyIndex };
  await (current && isRerun(proposal) ? runAgain(current, body) : post(v1`/jobs`, body, { namespace: job.Namespace })).catch((error) => {
    throw error.status === 409 ? new ApiError(409, `The job changed after this plan was made, so nothing was run. Plan it again.\n${error.message}`) : error;
  });
}
