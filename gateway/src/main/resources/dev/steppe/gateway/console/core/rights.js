// What the token may do, so that pages offer only that. The server still checks every call.

import { get, v1 } from './api.js';
import { Resource } from './resource.js';
import { currentLocation } from './router.js';
import { token } from './token.js';

const MAX_AGE_MS = 5_000;

/** @type {Map<string, {resource: Resource<string[]>, asked: number}>} */
const known = new Map();

/** @param {string} namespace @param {string} name */
function capabilities(namespace, name) {
  const key = JSON.stringify([token(), currentLocation().region, namespace, name]);
  const entry = known.get(key) ?? { resource: new Resource(() => get(v1`/steppe/capabilities`, { namespace, name })), asked: -Infinity };
  known.set(key, entry);
  if (performance.now() - entry.asked > MAX_AGE_MS) {
    entry.asked = performance.now();
    entry.resource.refresh();
  }
  return entry.resource;
}

/**
 * False until the answer is in.
 * @param {string} capability as in a policy, such as `submit-job` or `node:write`, or else `management`
 * @param {string} namespace `*` for any
 * @param {string} name a variable's path, a key or a service; empty for any
 */
export function may(capability, namespace = '*', name = '') {
  // A list would otherwise ask once for each row, even for a token that may do everything.
  const anywhere = capabilities('*', '').value;
  return Boolean(anywhere && (anywhere.includes('management') || capabilities(namespace, name).value?.includes(capability)));
}

/** Whether the token itself is refused, as when it has expired. */
export const tokenIsInvalid = () => capabilities('*', '').error?.status === 403;
