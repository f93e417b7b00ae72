// A task's output, as it is written.

import { h } from '../core/dom.js';
import { sleep, untilVisible, whileVisible } from '../core/live.js';
import { place, remember } from '../core/router.js';
import { redraw } from '../core/screen.js';
import { checkbox, choice, toggle } from '../parts/fields.js';
import { card, notice } from '../parts/layout.js';
import { failure } from '../parts/states.js';
import { badge, isLive } from '../parts/status.js';
import { LogPane } from './log-pane.js';
import { followLog } from './log-stream.js';
import { tasksOf } from './tasks.js';

const RETRY_MS = 2_000;
const TYPES = ['stdout', 'stderr'];

/** @type {import('./page.js').AllocationTab} */
export function logsTab(live, first) {
  const names = tasksOf(first).map((task) => task.Name);
  const asked = (name, options) => options.find((option) => option === place().query.get(name)) ?? options[0];
  const log = { id: first.ID, task: asked('task', names), type: asked('type', TYPES) };
  const pane = new LogPane();
  let newest = first;
  let state = 'connecting';
  let error;
  let wrap = true;
  let following = new AbortController();

  const report = (now, cause) => {
    [state, error] = [now, cause];
    redraw();
  };

  async function follow() {
    following.abort();
    following = new AbortController();
    const wanted = AbortSignal.any([live.signal, following.signal]);
    const opened = () => {
      pane.clear();
      report('following');
    };
    while (!wanted.aborted) {
      const cause = await whileVisible(wanted, (signal) => followLog(log, signal, opened, (text) => pane.append(text))).catch((thrown) => thrown);
      if (wanted.aborted) {
        return;
      }
      if (document.hidden) {
        await untilVisible(wanted);
        continue;
      }
      const over = !isLive(newest) || newest.TaskStates?.[log.task]?.State === 'dead' || cause?.status === 403;
      report(over ? 'ended' : 'connecting', cause?.status ? cause : undefined);
      if (over) {
        return;
      }
      await sleep(RETRY_MS, wanted);
    }
  }

  const switchTo = (name) => (value) => {
    log[name] = value;
    remember({ [name]: value });
    pane.clear();
    report('connecting');
    follow();
  };

  follow();
  return (allocation) => {
    newest = allocation;
    return card({
      id: 'logs',
      title: [names.length > 1 ? choice('Task', names, log.task, switchTo('task')) : log.task, badge(state, state === 'following' ? 'good' : 'quiet')],
      aside: [
        checkbox('Wrap', wrap, (checked) => (wrap = checked)),
        toggle('Stream', TYPES, log.type, switchTo('type')),
        h('button', { onclick: () => pane.toEnd() }, 'Go to the end'),
      ],
    }, error?.status === 403 ? failure(error) : [error && notice('warn', error.message), h('div', { key: 'pane', class: wrap && 'wrapped' }, pane.element)]);
  };
}
