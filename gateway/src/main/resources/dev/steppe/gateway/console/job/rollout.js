// The latest deployment, and what an operator can do about it.

import { legend, stackedBar } from '../components/bars.js';
import { confirmButton } from '../components/dialog.js';
import { card, notice, relativeTime } from '../components/layout.js';
import { errorState } from '../components/states.js';
import { badge } from '../components/status.js';
import { post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { millis, number, sortedEntries } from '../core/format.js';
import { may } from '../core/rights.js';
import { revertButton } from './versions.js';

/** @import { Resource } from '../core/resource.js' */

const ENDED = ['successful', 'failed', 'cancelled'];

/** @param {Api.DeploymentState} group */
const awaitsPromotion = (group) => group.DesiredCanaries > 0 && !group.Promoted;

/** @param {[string, Api.DeploymentState]} entry @param {boolean} running */
function progress([name, group], running) {
  const { DesiredTotal, DesiredCanaries, PlacedAllocs, HealthyAllocs, UnhealthyAllocs, RequireProgressBy } = group;
  /** @type {Segment[]} */
  const parts = [
    ['healthy', HealthyAllocs],
    ['unhealthy', UnhealthyAllocs],
    ['not yet healthy', PlacedAllocs - HealthyAllocs - UnhealthyAllocs, 'info'],
  ];
  const canariesReady = awaitsPromotion(group) && HealthyAllocs >= DesiredCanaries;
  const deadline = running && !canariesReady && HealthyAllocs < DesiredTotal && RequireProgressBy && millis(RequireProgressBy) > 0;
  return h('div.gauge.thick', { key: name },
    h('div.spread', h('b', name), h('span', `${number(HealthyAllocs)} of ${number(DesiredTotal)} healthy`)),
    stackedBar(parts, Math.max(DesiredTotal, PlacedAllocs)),
    h('div.spread',
      legend([...parts, ['to place', DesiredTotal - PlacedAllocs, 'shade-0']]),
      h('span.muted',
        DesiredCanaries > 0 && `${DesiredCanaries} ${DesiredCanaries === 1 ? 'canary' : 'canaries'}, ${group.Promoted ? 'promoted' : 'not promoted'}`,
        deadline && [DesiredCanaries > 0 && ' · ', 'fails without progress ', relativeTime(RequireProgressBy)])));
}

/** @param {Api.Deployment} deployment @param {Api.Job} job @param {Api.Job[]} versions */
function controls(deployment, job, versions) {
  const { ID, Status, Namespace: namespace } = deployment;
  const groups = Object.values(deployment.TaskGroups ?? {});
  /** @param {string} verb @param {object} [body] */
  const command = (verb, body) => () => post(v1`/deployment/${verb}/${ID}`, { DeploymentID: ID, ...body }, { namespace });
  const stable = versions.find((version) => version.Stable && version.Version < deployment.JobVersion);
  const revert = stable && job.Version === deployment.JobVersion && revertButton(job, stable);
  if (ENDED.includes(Status)) {
    return Status === 'failed' && revert;
  }
  const canaries = groups.filter(awaitsPromotion);
  const pause = Status !== 'paused';
  return [
    canaries.length > 0 && confirmButton('Promote', {
      question: `Promote version ${deployment.JobVersion}?`,
      effect: 'The canaries stay, and the rest of the old allocations are replaced.',
      done: 'The canaries are promoted.',
      primary: true,
      disabled: canaries.some((group) => group.HealthyAllocs < group.DesiredCanaries),
    }, command('promote', { All: true })),
    Status === 'blocked' && confirmButton('Unblock', {
      question: 'Unblock this region?', effect: 'Its rollout ends as successful, without waiting for the other regions.', done: 'The region is unblocked.',
    }, command('unblock')),
    ['running', 'paused'].includes(Status) && confirmButton(pause ? 'Pause' : 'Resume', {
      question: `${pause ? 'Pause' : 'Resume'} the rollout?`,
      effect: pause ? 'No more allocations are replaced until you resume it.' : 'It goes on, with a new progress deadline.',
      done: pause ? 'The rollout is paused.' : 'The rollout goes on.',
    }, command('pause', { Pause: pause })),
    revert,
    confirmButton('Fail', {
      question: 'Fail the rollout?',
      effect: groups.some((group) => group.AutoRevert) ? 'It ends, and the job reverts to its last stable version, if it has one.' : 'It ends, and its canaries stop. What was already replaced stays.',
      done: 'The rollout has failed.',
      danger: true,
    }, command('fail')),
  ];
}

/**
 * @param {Resource<Api.Deployment | null>} latest
 * @param {Resource<Api.JobVersions>} history
 * @param {Resource<Api.JobHealth>} health
 * @returns {(job: Api.Job) => Child}
 */
export function rolloutPanel(latest, history, health) {
  return (job) => {
    const deployment = latest.value;
    if (!deployment) {
      return latest.error && card({ id: 'rollout', title: 'Rollout' }, errorState(latest.error));
    }
    const { Status, JobVersion, StatusDescription } = deployment;
    const groups = sortedEntries(deployment.TaskGroups);
    const settled = Status === 'successful' || Status === 'cancelled';
    const rollback = JobVersion === job.Version && health.value?.Problems.find(({ Kind }) => Kind === 'rolled-back');
    return card({
      id: 'rollout',
      title: [`${rollback ? 'Rollback, as' : 'Rollout of'} version ${JobVersion}`, badge(Status, Status === 'running' ? 'info' : undefined)],
      tone: !settled && (Status === 'failed' ? 'bad' : 'info'),
      aside: settled ? h('span.muted', StatusDescription) : may('submit-job', job.Namespace) && controls(deployment, job, history.value?.Versions ?? []),
    }, rollback && notice('warn', rollback.Text), !settled && [h('p.muted', StatusDescription), groups.map((group) => progress(group, Status === 'running'))]);
  };
}
