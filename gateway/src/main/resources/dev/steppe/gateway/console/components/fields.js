// Form controls. Each takes its value, and a callback for changes.

import { h } from '../core/dom.js';

/** @param {string} label @param {string} value @param {(value: string) => unknown} change */
export function searchBox(label, value, change) {
  return h('input', { type: 'search', placeholder: label, 'aria-label': label, maxlength: 256, value, oninput: (event) => change(event.target.value) });
}

/**
 * @param {string} label
 * @param {SelectOption[]} options
 * @param {string} value
 * @param {(value: string) => unknown} change
 */
export function select(label, options, value, change) {
  return h('select', { 'aria-label': label, value, onchange: (event) => change(event.target.value) },
    options.map((option) => (Array.isArray(option) ? option : [option, option])).map(([key, text]) => h('option', { value: key }, text)));
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => unknown} change */
export function checkbox(label, checked, change) {
  return h('label.check', h('input', { type: 'checkbox', checked, onchange: (event) => change(event.target.checked) }), label);
}

/** @param {string} label @param {Props} attributes @param {string} value @param {(value: string) => unknown} change */
export function field(label, attributes, value, change) {
  return h('label.field', h('span', label), h('input', { ...attributes, value, oninput: (event) => change(event.target.value) }));
}

/** @param {string} label @param {Props} attributes @param {string} value @param {(value: string) => unknown} change */
export function textArea(label, attributes, value, change) {
  return h('label.field', h('span', label), h('textarea', { rows: 8, spellcheck: 'false', ...attributes, value, oninput: (event) => change(event.target.value) }));
}

/**
 * A few buttons, of which one is pressed.
 * @param {string} label
 * @param {string[]} options
 * @param {string} value
 * @param {(value: string) => unknown} change
 */
export function toggle(label, options, value, change) {
  return h('div.toggle', { role: 'group', 'aria-label': label },
    options.map((option) => h('button', { type: 'button', 'aria-pressed': String(option === value), onclick: () => change(option) }, option)));
}

/**
 * A form whose submission calls `submit` instead of loading a page.
 * @param {() => unknown} submit
 * @param {...Child} content
 */
export function form(submit, ...content) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    return submit();
  };
  return h('form.stacked', { onsubmit }, content);
}
