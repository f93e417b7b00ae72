// The axes of a chart over time. Positions are percentages, so a chart fits any width and its text keeps its size.

import { h } from '../../core/dom.js';
import { millis, number } from '../../core/format.js';

const HOUR_MS = 3_600_000;

/**
 * A round distance between grid lines, of which there are at most five.
 * @param {number} highest
 */
function gridStep(highest) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  return [1, 2, 5].map((factor) => factor * power).find((step) => step * 4 >= highest) ?? 10 * power;
}

/** @param {number} time @param {number} span */
function axisTime(time, span) {
  /** @type {Intl.DateTimeFormatOptions} */
  const day = span > 24 * HOUR_MS ? { month: 'short', day: 'numeric' } : {};
  return new Date(time).toLocaleString(undefined, { ...day, hour: '2-digit', minute: '2-digit', second: span < HOUR_MS / 6 ? '2-digit' : undefined, hourCycle: 'h23' });
}

/** @param {number} start @param {number} end in Unix milliseconds @param {number} highest */
export function axes(start, end, highest) {
  const step = gridStep(Math.max(1, highest));
  const top = Math.ceil(Math.max(1, highest) / step) * step;
  /** @param {Api.Time} time */
  const xPercent = (time) => (100 * (millis(time) - start)) / (end - start);
  /** @param {number} value */
  const y = (value) => `${100 - (100 * value) / top}%`;
  const levels = Array.from({ length: top / step + 1 }, (_, at) => at * step).map((value) => [
    h('line.grid', { x1: 0, x2: '100%', y1: y(value), y2: y(value) }),
    h('text', { x: -10, y: y(value), dy: 4, 'text-anchor': 'end' }, number(value)),
  ]);
  const times = Object.entries({ start: 0, middle: 0.5, end: 1 }).map(([anchor, share]) =>
    h('text', { x: `${share * 100}%`, y: '100%', dy: 20, 'text-anchor': anchor }, share === 1 ? 'now' : axisTime(start + share * (end - start), end - start)));
  return { top, xPercent, y, grid: h('g', levels, times) };
}
