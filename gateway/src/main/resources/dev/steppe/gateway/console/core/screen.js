// Draws the whole console from its state, at most once a frame.

import { patch } from './dom.js';
import { keepFocus } from './focus.js';

let draw = () => {};
let scheduled = false;

/** @param {Element} root @param {() => Child} view */
export function mount(root, view) {
  draw = () => patch(root, view(), redraw);
  draw();
}

/** Schedules a redraw. Call it after changing state, except in a VNode's event listener, which redraws by itself. */
export function redraw() {
  if (!scheduled) {
    scheduled = true;
    requestAnimationFrame(redrawNow);
  }
}

/** Redraws at once, for a caller that needs the new elements. */
export function redrawNow() {
  scheduled = false;
  draw();
  keepFocus();
}
