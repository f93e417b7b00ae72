// Keeps the keyboard's place when the focused control is removed or disabled, as most are once they have done their work.

/**
 * What last had the focus, and then its ancestors.
 * @type {EventTarget[]}
 */
let trail = [];

document.addEventListener('focusin', (event) => (trail = event.composedPath()));

/** Moves the focus to the nearest surviving section, and not to another button, which a repeated key would press. */
export function keepFocus() {
  const [last] = trail;
  const gone = last instanceof HTMLElement && (!last.isConnected || last.matches(':disabled, dialog:not([open]) *'));
  if (gone && [document.body, last].includes(/** @type {HTMLElement} */ (document.activeElement))) {
    const section = trail.find((it) => it instanceof HTMLElement && it.isConnected && it.matches('dialog[open], .card, .heading, main'));
    const target = section instanceof HTMLElement ? section : document.querySelector('main');
    target?.setAttribute('tabindex', '-1');
    target?.focus({ preventScroll: true });
  }
}
