// A step chart of a group's count.

import { h } from '../../core/dom.js';
import { dateTime, millis } from '../../core/format.js';
import { axes } from './axes.js';

/** @typedef {{index: number, time: Api.Time, count: number, event?: Api.ScalingEvent, version?: Api.Job}} CountChange */

/**
 * Scaling events reach further back than versions do, and versions show what submissions changed.
 * @param {string} group
 * @param {Api.Job[]} versions
 * @param {Api.ScalingEvent[]} events
 * @returns {CountChange[]}
 */
function changes(group, versions, events) {
  const scaled = events.filter((event) => Number.isInteger(event.Count));
  const submitted = versions.filter((version) => !scaled.some((event) => event.CreateIndex === version.JobModifyIndex));
  /** @param {Api.Job} version */
  const countIn = (version) => (version.Stop ? 0 : (version.TaskGroups.find(({ Name }) => Name === group)?.Count ?? 0));
  return [
    ...scaled.map((event) => ({ index: event.CreateIndex, time: event.Time, count: Number(event.Count), event })),
    ...submitted.map((version) => ({ index: version.JobModifyIndex, time: version.SubmitTime, count: countIn(version), version })),
  ].sort((a, b) => a.index - b.index);
}

/** @param {CountChange} change */
function caption({ time, count, event, version }) {
  const what = event ? `scaled from ${event.PreviousCount} to ${count}` : `version ${version?.Version}, count ${count}`;
  return `${dateTime(time)}: ${what}${event?.Message ? `\n${event.Message}` : ''}`;
}

/** @param {string} group @param {Api.Job[]} versions @param {Api.ScalingEvent[]} events */
export function countChart(group, versions, events) {
  const points = changes(group, versions, events);
  const start = Math.min(...points.map(({ time }) => millis(time)));
  const end = Math.max(Date.now(), ...points.map(({ time }) => millis(time) + 1000));
  const { top, xPercent, y, grid } = axes(start, end, Math.max(...points.map(({ count }) => count)));

  const steps = points.map(({ time, count }, at) => {
    const next = points[at + 1];
    const from = xPercent(time);
    const to = Math.max(from, next ? xPercent(next.time) : 100);
    return [
      h('rect', { x: `${from}%`, width: `${to - from}%`, y: y(count), height: `${(100 * count) / top}%` }),
      h('line.step', { x1: `${from}%`, x2: `${to}%`, y1: y(count), y2: y(count) }),
      next && h('line.step', { x1: `${to}%`, x2: `${to}%`, y1: y(count), y2: y(next.count) }),
    ];
  });
  const marks = points.map((point) =>
    h('circle', { class: point.event ? 'scaled' : 'submitted', cx: `${xPercent(point.time)}%`, cy: y(point.count), r: 4.5 }, h('title', caption(point))));

  return [
    h('div.chart', h('svg', { role: 'img', 'aria-label': `The count of ${group}: ${points.map(({ count }) => count).join(', then ')}` },
      grid, h('g', steps), h('g', marks))),
    h('div.legend.round', h('span.accent', 'scaled'), h('span.accent.hollow', 'submitted')),
  ];
}
