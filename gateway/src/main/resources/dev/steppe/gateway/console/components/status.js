// One colour for each state, wherever it is shown. The state's name is always shown too.

import { h } from '../core/dom.js';

/** @type {Record<string, string[]>} */
const TONES = {
  good: ['running', 'ready', 'successful', 'healthy', 'stable', 'success', 'complete', 'passing', 'ok', 'allow', 'up'],
  warn: ['pending', 'queued', 'blocked', 'paused', 'draining', 'initializing', 'unknown', 'disconnected', 'ineligible', 'stopping', 'restarting', 'waiting', 'rolled-back', 'warning'],
  bad: ['failed', 'lost', 'down', 'unhealthy', 'error', 'failure', 'degraded', 'failing', 'critical', 'problem', 'deny', 'expired'],
  info: ['starting', 'canary', 'current', 'leader'],
};

/** @param {string} status */
export const toneOf = (status) => Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? 'quiet';

/** @param {string} status @param {string} tone */
export const badge = (status, tone = toneOf(status)) => h('span.badge', { class: tone }, status);

/** @param {Api.NodeBase} node */
export function nodeStatus(node) {
  if (node.Status !== 'ready') {
    return node.Status;
  }
  return node.Drain ? 'draining' : node.SchedulingEligibility === 'eligible' ? 'ready' : 'ineligible';
}

/** @param {Api.AllocationListItem} allocation */
export const isLive = (allocation) => ['pending', 'running', 'unknown'].includes(allocation.ClientStatus);

/**
 * The API calls whatever has stopped in good order complete, and an allocation running while any of its tasks is.
 * @param {Api.AllocationListItem} allocation
 */
function allocationStatus(allocation) {
  const { ClientStatus, DesiredStatus, TaskStates } = allocation;
  if (DesiredStatus !== 'run') {
    return isLive(allocation) ? 'stopping' : ClientStatus === 'complete' ? 'stopped' : ClientStatus;
  }
  const restarts = Object.values(TaskStates ?? {}).some((task) => task.State === 'pending' && task.Restarts > 0);
  return restarts && ['pending', 'running'].includes(ClientStatus) ? 'restarting' : ClientStatus;
}

/** @param {Api.AllocationListItem} allocation */
export function allocationBadges(allocation) {
  const { Healthy, Canary } = allocation.DeploymentStatus ?? {};
  const live = isLive(allocation);
  return h('span.row.tight',
    badge(allocationStatus(allocation)),
    live && Canary && badge('canary'),
    live && Healthy === false && badge('unhealthy'));
}
