// The one modal dialog. The browser keeps the focus inside it, closes it on Escape, and gives the focus back.

import { h } from '../core/dom.js';
import { reloadNow } from '../core/live.js';
import { redrawNow } from '../core/screen.js';
import { AsyncAction } from './action.js';
import { form } from './fields.js';
import { toast } from './toast.js';

/** @type {{title: string, view: () => Child, key: number, closed: AbortController} | undefined} */
let open;
let opened = 0;

const element = () => document.querySelector('dialog');

/** @param {string} title @param {() => Child} view @param {AbortController} closed aborted when the dialog closes */
export function openDialog(title, view, closed = new AbortController()) {
  closeDialog();
  open = { title, view, key: ++opened, closed };
  redrawNow();
  element()?.showModal();
}

export function closeDialog() {
  element()?.close();
  open?.closed.abort();
  open = undefined;
}

/** Closes a dialog that has changed something. @param {string} done what to tell the user */
export function finishDialog(done) {
  closeDialog();
  toast(done);
  reloadNow();
}

export function dialogView() {
  const shown = open;
  const onclose = () => {
    shown?.closed.abort();
    open = open === shown ? undefined : open;
  };
  return shown && h('dialog', { key: shown.key, 'aria-labelledby': 'dialog-title', onclose },
    h('h2', { id: 'dialog-title' }, shown.title),
    shown.view(),
    h('button.plain.close', { 'aria-label': 'Close the dialog', onclick: closeDialog }, '×'));
}

/** @param {string} label @param {AsyncAction} action @param {{danger?: boolean, disabled?: boolean}} options */
export function dialogButtons(label, action, { danger = false, disabled = false } = {}) {
  return [
    action.failure(),
    h('footer',
      h('button', { type: 'button', onclick: closeDialog }, 'Cancel'),
      h('button', { type: 'submit', class: danger ? 'danger solid' : 'primary', disabled: disabled || action.busy }, label)),
  ];
}

/**
 * A dialog with a form. It stays open, and shows why, if the work fails.
 * @param {{title: string, label: string, done: string, danger?: boolean}} options
 * @param {() => Child} view
 * @param {() => Promise<unknown>} work
 */
export function openForm({ title, label, done, danger }, view, work) {
  const action = new AsyncAction();
  const submit = () => action.run(async () => {
    await work();
    finishDialog(done);
  });
  openDialog(title, () => form(submit, view(), dialogButtons(label, action, { danger })));
}

/**
 * A button that asks for confirmation first.
 * @param {string} label
 * @param {{question: string, effect: string, done: string, danger?: boolean, primary?: boolean, disabled?: boolean}} options
 * @param {() => Promise<unknown>} work
 */
export function confirmButton(label, { question, effect, done, danger, primary, disabled }, work) {
  const onclick = () => openForm({ title: question, label, done, danger }, () => h('p', effect), work);
  return h('button', { key: label, class: danger ? 'danger' : primary && 'primary', disabled, onclick }, label);
}
