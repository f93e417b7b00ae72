// Bars that show a share of a whole.

import { h } from '../core/dom.js';
import { mebibytes, megahertz, number, percent, sum } from '../core/format.js';
import { toneOf } from './status.js';

const NEARLY_FULL = 0.9;

/** The dimensions of a node: the API's name, a label, and how to print an amount. */
export const DIMENSIONS = [['CPU', 'CPU', megahertz], ['MemoryMB', 'Memory', mebibytes], ['DiskMB', 'Disk', mebibytes]];

export function meter(label, used, total) {
  const share = total ? Math.min(1, used / total) : 0;
  return h('div.bar', { role: 'meter', 'aria-label': label, 'aria-valuenow': Math.round(share * 100) },
    used > 0 && h('i', { class: share >= NEARLY_FULL ? 'warn' : 'accent', vars: { share } }));
}

/** A meter with its figure beside it, for a table's cell. */
export const smallMeter = (label, used, total) => h('div.small-meter', meter(label, used, total), h('span', percent(used, total)));

/** A meter under its name and amounts. @param {(amount: number) => string} print */
export function gauge(label, used, total, print) {
  return h('div.gauge', h('div.spread', h('span', label), h('span.muted', `${print(used)} of ${print(total)}`)), meter(label, used, total));
}

/** @param {[string, number, string?][]} parts each a state, its count, and a tone if not the state's own */
export function stack(parts, total = sum(parts, ([, size]) => size)) {
  const shown = parts.filter(([, size]) => size > 0);
  return h('div.bar', { role: 'img', 'aria-label': shown.map(([state, size]) => `${size} ${state}`).join(', ') || 'none' },
    shown.map(([state, size, tone]) => h('i', { key: state, class: tone ?? toneOf(state), vars: { share: size / Math.max(1, total) } })));
}

export function legend(parts) {
  return h('div.legend', parts.filter(([, size]) => size > 0).map(([state, size, tone]) => h('span', { class: tone ?? toneOf(state) }, `${number(size)} ${state}`)));
}

/** @param {Record<string, number>[]} summaries the counts of groups, from a job's summary */
export function allocationCounts(summaries) {
  const parts = ['Running', 'Starting', 'Queued', 'Unknown', 'Failed', 'Lost', 'Complete']
    .map((state) => [state.toLowerCase(), sum(summaries, (counts) => counts[state] ?? 0), state === 'Starting' ? 'info' : undefined]);
  // What has ended in good order would crowd out what runs.
  const active = parts.slice(0, -1);
  const shown = active.some(([, size]) => size > 0) ? active : parts;
  return shown.some(([, size]) => size > 0) ? h('div.counts', stack(shown), legend(shown)) : h('span.muted', 'None');
}
