// A line that says that something was done, and goes away.

import { h } from '../core/dom.js';
import { redraw } from '../core/screen.js';

const SHOWN_MS = 5_000;

let message = '';
let timer;

export function toast(text) {
  message = text;
  clearTimeout(timer);
  timer = text && setTimeout(() => toast(''), SHOWN_MS);
  redraw();
}

export const toastView = () => h('div.toasts', { role: 'status' }, message && h('div.toast', message));
