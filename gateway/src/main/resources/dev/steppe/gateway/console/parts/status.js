// One colour for each state, wherever it is shown. The word always stands beside it.

import { h } from '../core/dom.js';

const TONES = {
  good: ['running', 'ready', 'successful', 'healthy', 'stable', 'success'],
  warn: ['pending', 'queued', 'starting', 'blocked', 'paused', 'draining', 'initializing', 'unknown', 'disconnected', 'ineligible', 'stopping'],
  bad: ['failed', 'lost', 'down', 'unhealthy', 'error', 'failure'],
  info: ['canary', 'current', 'leader'],
};

export const toneOf = (status) => Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? 'quiet';

export const badge = (status, tone = toneOf(status)) => h('span.badge', { class: tone }, status);

export const jobStatus = (job) => (job.Stop ? 'stopped' : job.Status);

export function nodeStatus(node) {
  if (node.Status !== 'ready') {
    return node.Status;
  }
  return node.Drain ? 'draining' : node.SchedulingEligibility === 'eligible' ? 'ready' : 'ineligible';
}

export const isLive = (allocation) => ['pending', 'running', 'unknown'].includes(allocation.ClientStatus);

export function allocationBadges(allocation) {
  const { Healthy, Canary } = allocation.DeploymentStatus ?? {};
  const live = isLive(allocation);
  return h('span.row.tight',
    badge(live && allocation.DesiredStatus !== 'run' ? 'stopping' : allocation.ClientStatus),
    live && Canary && badge('canary'),
    live && Healthy === false && badge('unhealthy'));
}
