// What stands in for content that is absent, late or refused.

import { h } from '../core/dom.js';
import { paths, reopen } from '../core/router.js';
import { token } from '../core/token.js';
import { notice } from './layout.js';

export const empty = (title, advice, action) => h('div.empty', h('strong', title), advice && h('p', advice), action);

export const loading = () => h('div.loading', { role: 'status', 'aria-label': 'Loading' }, h('i'), h('i'), h('i'));

/** @param {import('../core/api.js').ApiError} error */
export function failure(error) {
  if (error.status === 403) {
    const signIn = h('a.button.primary', { href: paths.signIn() }, token() ? 'Use another token' : 'Sign in');
    return empty(token() ? 'Your token does not allow this' : 'Sign in to see this', error.message, signIn);
  }
  if (error.status === 404) {
    return empty('Not found', error.message);
  }
  return h('div', { role: 'alert' }, empty('This could not be loaded', error.message, h('button', { onclick: reopen }, 'Try again')));
}

/**
 * Draws a resource's value once there is one.
 * @template T @param {import('../core/resource.js').Resource<T>} resource @param {(value: T) => any} view
 */
export function loaded({ value, error }, view) {
  if (value === undefined) {
    return error ? failure(error) : loading();
  }
  // When the gateway is silent, the frame says so once for the whole page.
  return [error && error.status !== 0 && notice('warn', `This may be out of date: ${error.message}`), view(value)];
}
