// Draws the whole console from its state, at most once a frame.

import { patch } from './dom.js';

let draw = () => {};
let due = false;

/** @param {Element} root @param {() => import('./dom.js').Child} view */
export function mount(root, view) {
  draw = () => patch(root, view(), redraw);
  draw();
}

/** Call it after changing state anywhere but in a listener of a described element. */
export function redraw() {
  if (!due) {
    due = true;
    requestAnimationFrame(redrawNow);
  }
}

/** For a caller that goes on to use the new elements. */
export function redrawNow() {
  due = false;
  draw();
}
