// The buttons in a job's heading: stop it, start it, and run it once more.

import { confirmButton, openForm } from '../../components/dialog.js';
import { checkbox } from '../../components/fields.js';
import { allOf, ApiError, equals, get, post, remove, v1 } from '../../core/api.js';
import { h } from '../../core/dom.js';
import { millis, number } from '../../core/format.js';
import { may } from '../../core/rights.js';
import { paths } from '../../core/router.js';
import { kindOf } from '../../jobs/table.js';
import { openDispatchDialog } from './dispatch.js';

/** @param {Api.Job} job */
const startOf = (job) => ({ Job: { ...job, Stop: false }, EnforceIndex: true, JobModifyIndex: job.JobModifyIndex });

/**
 * Whether the job has finished, or has failed for good, without being stopped. One with a count of 0 is dead too.
 * @param {Api.Job} job
 */
export const hasEnded = (job) => job.Status === 'dead' && !job.Stop && job.TaskGroups.some(({ Count }) => Count > 0);

/**
 * Finished work runs again only in a job that is submitted after a stop.
 * @param {Api.Job} job as the user saw it
 * @param {object} registration
 */
export async function runAgain({ ID, Namespace: namespace, JobModifyIndex: seen }, registration) {
  /** @type {Api.Job} */
  const newest = await get(v1`/job/${ID}`, { namespace });
  if (newest.JobModifyIndex !== seen || newest.Status !== 'dead') {
    throw new ApiError(409, 'The job has changed since this page showed it.');
  }
  /** @type {{JobModifyIndex: number}} */
  const { JobModifyIndex } = await (await remove(v1`/job/${ID}`, { namespace })).json();
  await post(v1`/jobs`, { ...registration, JobModifyIndex }, { namespace });
}

/** @param {Api.Job} parent */
async function stopLaunches({ ID, Namespace: namespace }) {
  /** @type {Api.JobBase[]} */
  const launches = await get(v1`/jobs`, { namespace, prefix: `${ID}/`, filter: allOf(equals('ParentID', ID), 'Status != "dead"') });
  // The newest first, so that none that waits for its turn starts meanwhile.
  for (const launch of launches.sort((a, b) => millis(b.SubmitTime) - millis(a.SubmitTime))) {
    await remove(v1`/job/${launch.ID}`, { namespace });
  }
}

/** @param {Api.Job} job @param {Api.JobHealth | undefined} health */
function openStopDialog(job, health) {
  const launcher = kindOf(job) !== job.Type;
  const underWay = (health?.Launches.Running ?? 0) + (health?.Launches.Pending ?? 0);
  let withLaunches = false;
  const view = () => (launcher
    ? [
      h('p', 'It launches nothing more. Launches that are under way run to their end, unless you stop them too.'),
      checkbox(`Stop its launches too (${number(underWay)} under way)`, withLaunches, (checked) => (withLaunches = checked)),
    ]
    : h('p', 'All its allocations in this region stop. You can start it again.'));
  openForm({ title: `Stop ${job.ID}?`, label: 'Stop', done: 'The job is stopping.', danger: true }, view, async () => {
    await remove(v1`/job/${job.ID}`, { namespace: job.Namespace });
    if (withLaunches) {
      await stopLaunches(job);
    }
  });
}

/** @param {Api.Job} job */
function launchButton(job) {
  const { ID, Namespace: namespace } = job;
  if (kindOf(job) === 'parameterized') {
    return may('dispatch-job', namespace) && h('button.primary', { key: 'dispatch', onclick: () => openDispatchDialog(job) }, 'Dispatch');
  }
  return kindOf(job) === 'periodic' && (may('dispatch-job', namespace) || may('submit-job', namespace)) && confirmButton('Launch now', {
    question: `Launch ${ID} now?`, effect: 'It runs once, even if an earlier launch is still at work. The schedule stays as it is.', done: 'The job is launched.', primary: true,
  }, () => post(v1`/job/${ID}/periodic/force`, {}, { namespace }));
}

/** @param {Api.Job} job @param {Api.JobHealth | undefined} health */
export function jobButtons(job, health) {
  const { ID, Namespace: namespace } = job;
  const batch = job.Type.endsWith('batch');
  return [
    !job.Stop && launchButton(job),
    may('submit-job', namespace) && [
      !job.ParentID && h('a.button', { href: paths.submit({ job: ID, namespace }) }, 'Edit'),
      hasEnded(job) && confirmButton('Run again', {
        question: `Run ${ID} again?`, effect: batch ? 'All of its work runs again, what succeeded too.' : 'It starts anew, as it was last submitted.', done: 'The job is running again.', primary: true,
      }, () => runAgain(job, startOf(job))),
      job.Stop && confirmButton('Start', {
        question: `Start ${ID}?`, effect: 'It runs again as it was last submitted.', done: 'The job is starting.', primary: true,
      }, () => post(v1`/jobs`, startOf(job), { namespace })),
      !job.Stop && !(batch && hasEnded(job)) && h('button.danger', { key: 'stop', onclick: () => openStopDialog(job, health) }, 'Stop'),
    ],
  ];
}
