// Lets an address give just the start of an ID, as the command line does.

import { ApiError, get, v1 } from '../core/api.js';
import { currentLocation, paths, redirect } from '../core/router.js';

const ID_LENGTH = 36;

/**
 * Reads an allocation or a node. For a short ID it goes to the address of the only one that starts so.
 * @template T
 * @param {'allocation' | 'node'} kind
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<T | undefined>}
 */
export async function readById(kind, id, signal) {
  if (id.length === ID_LENGTH && id === id.toLowerCase()) {
    return get(v1`/${kind}/${id}`);
  }
  /** @type {{ID: string}[]} */
  const found = await get(v1`/${kind}s`, { namespace: '*', prefix: id.toLowerCase(), per_page: 2 });
  if (found.length !== 1) {
    throw new ApiError(404, found.length ? `Several ${kind}s have an ID that starts with ${id}. Give more of it.` : `No ${kind} has an ID that starts with ${id}.`);
  }
  if (!signal.aborted) {
    redirect(paths[kind](found[0].ID, Object.fromEntries(currentLocation().query)));
  }
}
