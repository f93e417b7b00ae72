// The empty, loading and error states of a view.

import { h } from '../core/dom.js';
import { tokenIsInvalid } from '../core/rights.js';
import { paths, reloadPage } from '../core/router.js';
import { token } from '../core/token.js';
import { notice } from './layout.js';

/** @param {string} title @param {Child} [advice] @param {Child} [action] */
export const emptyState = (title, advice, action) => h('div.empty', h('strong', title), advice && h('p', advice), action);

export const loadingState = () => h('div.loading', { role: 'status', 'aria-label': 'Loading' }, h('i'), h('i'), h('i'));

/** @param {Failure} error */
export function errorState(error) {
  if (error.status === 403) {
    const signIn = h('a.button.primary', { href: paths.signIn() }, token() ? 'Use another token' : 'Sign in');
    const title = !token() ? 'Sign in to see this' : tokenIsInvalid() ? 'Your token has expired or was deleted' : 'Your token does not allow this';
    return emptyState(title, error.message, signIn);
  }
  if (error.status === 404) {
    return emptyState('Not found', error.message);
  }
  return h('div', { role: 'alert' }, emptyState('This could not be loaded', error.message, h('button', { onclick: reloadPage }, 'Try again')));
}

/**
 * Draws a resource's value once there is one.
 * @template T
 * @param {{value?: T, error?: Failure}} resource
 * @param {(value: T) => Child} view
 * @returns {Child}
 */
export function resourceView({ value, error }, view) {
  if (value === undefined) {
    return error ? errorState(error) : loadingState();
  }
  // When the gateway does not answer, the frame says so once for the whole page.
  return [error && error.status !== 0 && notice('warn', `This may be out of date: ${error.message}`), view(value)];
}
