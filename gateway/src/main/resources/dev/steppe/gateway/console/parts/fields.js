// Form controls. Each takes its value, and a function to tell of a new one.

import { h } from '../core/dom.js';

export function searchBox(label, value, change) {
  return h('input', { type: 'search', placeholder: label, 'aria-label': label, maxlength: 256, value, oninput: (event) => change(event.target.value) });
}

/** @param {(string | [string, string])[]} options values, or values with labels */
export function choice(label, options, value, change) {
  return h('select', { 'aria-label': label, value, onchange: (event) => change(event.target.value) },
    options.map((option) => (Array.isArray(option) ? option : [option, option])).map(([key, text]) => h('option', { value: key }, text)));
}

export function checkbox(label, checked, change) {
  return h('label.check', h('input', { type: 'checkbox', checked, onchange: (event) => change(event.target.checked) }), label);
}

export function field(label, attributes, value, change) {
  return h('label.field', h('span', label), h('input', { ...attributes, value, oninput: (event) => change(event.target.value) }));
}

/** A few buttons, of which one is pressed. */
export function toggle(label, options, value, change) {
  return h('div.toggle', { role: 'group', 'aria-label': label },
    options.map((option) => h('button', { type: 'button', 'aria-pressed': String(option === value), onclick: () => change(option) }, option)));
}

/** A form that is sent by script, as Enter or its submit button asks. */
export function form(submit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit();
  };
  return h('form.stacked', { onsubmit }, content);
}
