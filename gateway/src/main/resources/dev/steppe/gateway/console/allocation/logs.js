// A task's output, as it is written.

import { checkbox, select, toggle } from '../components/fields.js';
import { card, notice } from '../components/layout.js';
import { errorState } from '../components/states.js';
import { badge, isLive } from '../components/status.js';
import { asFailure } from '../core/api.js';
import { h } from '../core/dom.js';
import { sleep, untilVisible, whileVisible } from '../core/live.js';
import { isPermanent } from '../core/resource.js';
import { may } from '../core/rights.js';
import { parameter, updateQuery } from '../core/router.js';
import { redraw } from '../core/screen.js';
import { LogPane } from './log-pane.js';
import { isEmpty, LogStream } from './log-stream.js';
import { tasksOf, taskStatus } from './tasks.js';

/** @import { AllocationTab } from './page.js' */

const RETRY_MS = 2_000;
const TYPES = ['stdout', 'stderr'];

const TROUBLED = ['failed', 'restarting'];

/** @param {string} namespace */
export const mayReadLogs = (namespace) => may('read-logs', namespace) || may('read-fs', namespace);

/**
 * The task in trouble, or else the main one.
 * @param {Api.Allocation} allocation
 */
export function taskThatMatters(allocation) {
  /** @param {Api.Task} task */
  const rank = ({ Name, Leader, Lifecycle }) =>
    [TROUBLED.includes(taskStatus(allocation, Name)), allocation.TaskStates?.[Name]?.Restarts, Leader, !Lifecycle, true].findIndex(Boolean);
  const tasks = tasksOf(allocation);
  return (tasks.find(({ Name }) => Name === parameter('task')) ?? tasks.toSorted((a, b) => rank(a) - rank(b))[0]).Name;
}

/**
 * The errors of a task in trouble, and otherwise its output, unless only the other stream has anything.
 * @param {Api.Allocation} allocation
 * @param {string} task
 */
async function streamThatMatters(allocation, task) {
  const troubled = TROUBLED.includes(taskStatus(allocation, task)) || allocation.TaskStates?.[task]?.Restarts;
  const types = troubled ? TYPES.toReversed() : TYPES;
  const empty = await Promise.all(types.map((type) => isEmpty({ id: allocation.ID, task, type }).catch(() => true)));
  return types[Math.max(0, empty.indexOf(false))];
}

/** @type {AllocationTab} */
export function logsTab(live, first) {
  const names = tasksOf(first).map((task) => task.Name);
  const log = { id: first.ID, task: taskThatMatters(first), type: TYPES.find((type) => type === parameter('type')) ?? '' };
  const pane = new LogPane();
  let newest = first;
  let state = 'connecting';
  /** @type {Failure | undefined} */
  let error;
  let wrap = true;
  let following = new AbortController();

  /** @param {string} now @param {Failure} [cause] */
  const report = (now, cause) => {
    [state, error] = [now, cause];
    redraw();
  };

  const hasEnded = () => !isLive(newest) || newest.TaskStates?.[log.task]?.State === 'dead';

  async function follow() {
    following.abort();
    following = new AbortController();
    const wanted = AbortSignal.any([live.signal, following.signal]);
    const type = log.type || (await streamThatMatters(newest, log.task));
    log.type ||= type;
    const stream = new LogStream({ ...log }, (text) => pane.append(text));
    while (!wanted.aborted) {
      const cause = await whileVisible(wanted, (signal) => stream.follow(signal, () => report('following'))).then(() => undefined, asFailure);
      if (wanted.aborted) {
        return;
      }
      if (document.hidden) {
        await untilVisible(wanted);
        continue;
      }
      report('connecting', cause?.status ? cause : undefined);
      // A log that was read to its end has no more to give, unless its task is started again.
      const done = !cause || isPermanent(cause);
      do {
        await sleep(RETRY_MS, wanted);
      } while (done && hasEnded() && !wanted.aborted);
    }
  }

  /** @param {'task' | 'type'} name @returns {(value: string) => void} */
  const switchTo = (name) => (value) => {
    log[name] = value;
    updateQuery({ [name]: value });
    pane.clear();
    report('connecting');
    follow();
  };

  follow();
  return (allocation) => {
    newest = allocation;
    return card({
      id: 'logs',
      title: [names.length > 1 ? select('Task', names, log.task, switchTo('task')) : log.task, hasEnded() ? badge('ended') : badge(state, state === 'following' ? 'good' : 'quiet')],
      aside: [
        checkbox('Wrap', wrap, (checked) => (wrap = checked)),
        toggle('Stream', TYPES, log.type, switchTo('type')),
        h('button', { onclick: () => pane.toEnd() }, 'Go to the end'),
      ],
    }, error?.status === 403 ? errorState(error) : [error && notice('warn', error.message), h('div', { key: 'pane', class: wrap && 'wrapped' }, pane.element)]);
  };
}
