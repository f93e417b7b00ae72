// Bars that show a share of a whole.

import { h } from '../core/dom.js';
import { mebibytes, megahertz, number, percent, sum } from '../core/format.js';
import { toneOf } from './status.js';

const NEARLY_FULL = 0.9;

/**
 * The resources of a node.
 * @type {[name: Api.Dimension, label: string, format: AmountFormat][]}
 */
export const DIMENSIONS = [['CPU', 'CPU', megahertz], ['MemoryMB', 'Memory', mebibytes], ['DiskMB', 'Disk', mebibytes]];

/** @param {string} label @param {number} used @param {number} total */
export function meter(label, used, total) {
  const share = total ? Math.min(1, used / total) : 0;
  return h('div.bar', { role: 'meter', 'aria-label': label, 'aria-valuenow': Math.round(share * 100) },
    used > 0 && h('i', { class: share >= NEARLY_FULL ? 'warn' : 'accent', vars: { share } }));
}

/**
 * A meter with its figure beside it, for a table's cell.
 * @param {string} label
 * @param {number} used
 * @param {number} total
 */
export const smallMeter = (label, used, total) => h('div.small-meter', meter(label, used, total), h('span', percent(used, total)));

/**
 * A meter under its name and amounts.
 * @param {string} label
 * @param {number} used
 * @param {number} total
 * @param {AmountFormat} format
 */
export function gauge(label, used, total, format) {
  return h('div.gauge', h('div.spread', h('span', label), h('span.muted', `${format(used)} of ${format(total)}`)), meter(label, used, total));
}

/** @param {Segment[]} parts @param {number} total */
export function stackedBar(parts, total = sum(parts, ([, size]) => size)) {
  const shown = parts.filter(([, size]) => size > 0);
  return h('div.bar', { role: 'img', 'aria-label': shown.map(([state, size]) => `${size} ${state}`).join(', ') || 'none' },
    shown.map(([state, size, tone]) => h('i', { key: state, class: tone ?? toneOf(state), vars: { share: size / Math.max(1, total) } })));
}

/** @param {Segment[]} parts */
export function legend(parts) {
  return h('div.legend', parts.filter(([, size]) => size > 0).map(([state, size, tone]) => h('span', { class: tone ?? toneOf(state) }, `${number(size)} ${state}`)));
}

/** @param {Segment[]} parts */
export const countBar = (parts) => (parts.some(([, size]) => size > 0) ? h('div.counts', stackedBar(parts), legend(parts)) : h('span.muted', 'None'));

/** @param {Api.GroupHealth[]} groups */
export function allocationCounts(groups) {
  /** @param {keyof Api.GroupHealth} name */
  const total = (name) => sum(groups, (group) => group[name]);
  return countBar([['running', total('Up')], ['complete', total('Complete'), 'accent'], ['starting', total('Starting')], ['waiting', total('Waiting')], ['failing', total('Failing')]]);
}
