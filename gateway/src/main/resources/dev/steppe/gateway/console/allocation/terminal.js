// A terminal inside a task. Nothing runs until the user says so, whatever the address holds.

import { AsyncAction } from '../components/action.js';
import { form, select } from '../components/fields.js';
import { card, notice } from '../components/layout.js';
import { emptyState } from '../components/states.js';
import { badge } from '../components/status.js';
import { h } from '../core/dom.js';
import { loadLibrary } from '../core/library.js';
import { may } from '../core/rights.js';
import { parameter } from '../core/router.js';
import { redraw } from '../core/screen.js';
import { runInTerminal } from './exec-session.js';
import { taskThatMatters } from './logs.js';
import { tasksOf, taskStatus } from './tasks.js';

/** @import { AllocationTab } from './page.js' */

/** A word, or any text in quotes. */
const WORD = /"([^"]*)"|'([^']*)'|(\S+)/g;

/** @param {HTMLElement} element @param {AbortSignal} signal */
async function openTerminal(element, signal) {
  await loadLibrary('xterm.css', 'xterm.js', 'xterm-fit.js');
  const terminal = new window.Terminal({ fontFamily: getComputedStyle(element).fontFamily, fontSize: 13, cursorBlink: true, theme: { background: '#111615' } });
  const fit = new window.FitAddon.FitAddon();
  terminal.loadAddon(fit);
  terminal.open(element);
  // The shell takes Tab, so the keyboard needs another way out.
  terminal.attachCustomKeyEventHandler((event) => !(event.key === 'Tab' && event.shiftKey));
  const observer = new ResizeObserver(() => fit.fit());
  observer.observe(element);
  signal.addEventListener('abort', () => {
    observer.disconnect();
    terminal.dispose();
  });
  return terminal;
}

/** @type {AllocationTab} */
export function terminalTab(live, first) {
  const tasks = tasksOf(first);
  const element = Object.assign(document.createElement('div'), { id: 'terminal', className: 'terminal-pane' });
  const session = new AsyncAction();
  let task = taskThatMatters(first);
  let actionName = parameter('action');
  let typed = '/bin/sh';
  let outcome = '';
  let connected = false;
  let closing = new AbortController();
  /** @type {Xterm.Terminal | undefined} */
  let terminal;

  const actions = () => tasks.find(({ Name }) => Name === task)?.Actions ?? [];
  const action = () => actions().find(({ Name }) => Name === actionName);
  const command = () => {
    const chosen = action();
    return chosen ? [chosen.Command, ...(chosen.Args ?? [])] : [...typed.matchAll(WORD)].map(([, double, single, plain]) => double ?? single ?? plain);
  };
  const connect = () => session.run(async () => {
    outcome = '';
    closing = new AbortController();
    const signal = AbortSignal.any([live.signal, closing.signal]);
    terminal ??= await openTerminal(element, live.signal);
    // The user may have left while the library loaded.
    if (signal.aborted) {
      return;
    }
    terminal.reset();
    terminal.focus();
    outcome = await runInTerminal({ id: first.ID, task, command: command() }, terminal, signal, () => {
      connected = true;
      redraw();
    });
    connected = false;
  });

  return (allocation) => {
    if (!may('alloc-exec', allocation.Namespace) && !terminal) {
      return h('div.card', emptyState('Your token does not allow this', 'A terminal needs alloc-exec in the namespace.'));
    }
    const running = taskStatus(allocation, task) === 'running';
    return card({ id: 'exec', title: ['Terminal', connected && badge('connected', 'good')], aside: h('span.muted', 'Shift+Tab leaves the terminal.') },
      form(connect, h('div.row.filters',
        tasks.length > 1 && select('Task', tasks.map(({ Name }) => Name), task, (name) => (task = name)),
        actions().length > 0 && select('Action', [['', 'Any command'], ...actions().map(({ Name }) => Name)], action()?.Name ?? '', (name) => (actionName = name)),
        h('input', { 'aria-label': 'Command', name: 'command', required: true, readonly: Boolean(action()), autocomplete: 'off', value: action() ? command().join(' ') : typed, oninput: (event) => (typed = event.target.value) }),
        session.busy
          ? h('button', { key: 'close', type: 'button', onclick: () => closing.abort() }, 'Disconnect')
          : h('button.primary', { type: 'submit', disabled: !running }, 'Run'))),
      session.failure(),
      outcome ? notice('info', outcome) : !running && notice('warn', `The task ${task} is not running.`),
      element);
  };
}
