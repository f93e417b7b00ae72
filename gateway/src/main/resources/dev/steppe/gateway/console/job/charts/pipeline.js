// A picture of what waits for what: the jobs that this one depends on, and the order of its groups.

import { card } from '../../components/layout.js';
import { toneOf } from '../../components/status.js';
import { get, nullIfMissing, v1 } from '../../core/api.js';
import { h } from '../../core/dom.js';
import { hasItems } from '../../core/format.js';
import { paths } from '../../core/router.js';

/** @import { LiveData } from '../../core/live.js' */
/** @import { JobKey } from '../page.js' */

const BOX = { width: 170, height: 46, across: 220, down: 60 };
const LABEL_LENGTH = 21;

/** @typedef {{key: string, label: string, state: string, after: string[]}} Step */

/** @param {Api.GroupHealth | undefined} counts */
function stateOf(counts) {
  const { Failing = 0, Up = 0, Starting = 0, Waiting = 0, Complete = 0 } = counts ?? {};
  return Failing ? 'failing' : Up ? 'running' : Starting ? 'starting' : Waiting ? 'waiting' : Complete ? 'complete' : 'not started';
}

/**
 * Puts each step one column after the last of those that it waits for. The server refuses cycles.
 * @param {Step[]} steps
 */
function layOut(steps) {
  const byKey = new Map(steps.map((step) => [step.key, step]));
  /** @type {Map<string, number>} */
  const columns = new Map();
  /** @param {string} key @returns {number} */
  const columnOf = (key) => {
    columns.set(key, columns.get(key) ?? Math.max(0, ...(byKey.get(key)?.after ?? []).map((earlier) => columnOf(earlier) + 1)));
    return columns.get(key) ?? 0;
  };
  return new Map([...Map.groupBy(steps, ({ key }) => columnOf(key))].flatMap(([column, members]) =>
    members.map((step, row) => [step.key, { ...step, x: 1 + column * BOX.across, y: 1 + row * BOX.down }])));
}

/** @param {Step[]} steps */
function picture(steps) {
  const placed = layOut(steps);
  const boxes = [...placed.values()];
  const edges = boxes.flatMap((to) => to.after.flatMap((key) => placed.get(key) ?? []).map((from) => {
    const [x1, y1, x2, y2] = [from.x + BOX.width, from.y + BOX.height / 2, to.x, to.y + BOX.height / 2];
    return h('path', { d: `M${x1},${y1}C${x1 + 30},${y1} ${x2 - 30},${y2} ${x2},${y2}m-6,-4l6,4l-6,4` });
  }));
  const described = boxes.map(({ label, state, after }) => `${label}: ${state}${after.length ? `, after ${after.map((key) => placed.get(key)?.label).join(' and ')}` : ''}`);
  const size = { width: Math.max(...boxes.map(({ x }) => x)) + BOX.width + 1, height: Math.max(...boxes.map(({ y }) => y)) + BOX.height + 1 };
  return h('svg.pipeline', { ...size, role: 'img', 'aria-label': described.join('; ') }, edges, boxes.map(({ label, state, x, y }) =>
    h('g', { class: toneOf(state), transform: `translate(${x},${y})` },
      h('title', label),
      h('rect', { width: BOX.width, height: BOX.height, rx: 8 }),
      h('text.strong', { x: 12, y: 19 }, label.length > LABEL_LENGTH ? `${label.slice(0, LABEL_LENGTH - 1)}…` : label),
      h('text.state', { x: 12, y: 36 }, state))));
}

/** @param {LiveData} live @param {JobKey} key @returns {(job: Api.Job, health: Api.JobHealth | undefined) => Child} */
export function pipelinePanel(live, { namespace }) {
  /** @type {string[]} */
  let needed = [];
  const conditions = () => Promise.all(needed.map(async (id) => {
    /** @type {Api.JobHealth | null} */
    const health = await get(v1`/steppe/job/${id}/health`, { namespace }).catch(nullIfMissing);
    return /** @type {const} */ ([id, health?.Condition ?? 'missing']);
  })).then((pairs) => new Map(pairs));
  /** @type {{value?: Map<string, string>} | undefined} */
  let others;

  return (job, health) => {
    needed = (job.DependsOn ?? []).map(({ Job }) => Job);
    if (!needed.length && !job.TaskGroups.some(({ After }) => hasItems(After))) {
      return null;
    }
    others ??= live.poll(conditions);
    /** @type {Step[]} */
    const steps = [
      ...needed.map((id) => ({ key: `job ${id}`, label: `job ${id}`, state: others?.value?.get(id) ?? '…', after: [] })),
      ...job.TaskGroups.map(({ Name, After }) => ({
        key: `group ${Name}`,
        label: Name,
        state: stateOf(health?.Groups?.[Name]),
        after: hasItems(After) ? After.map((name) => `group ${name}`) : needed.map((id) => `job ${id}`),
      })),
    ];
    return card({ id: 'pipeline', title: 'Order', aside: needed.map((id) => h('a', { href: paths.job(id, namespace) }, id)) },
      h('div.sideways', { tabindex: 0, role: 'group', 'aria-label': 'The order of the work' }, picture(steps)));
  };
}
