// Calls the public API, with the user's token and in the region on screen.

import { currentLocation } from './router.js';
import { token } from './token.js';

const TIMEOUT_MS = 60_000;

/** @typedef {{query?: Query, method?: string, body?: unknown, text?: string, signal?: AbortSignal, secret?: string}} RequestOptions */

let reads = new AbortController();

/** Gives up the reads under way. A browser has six connections to a host, and a cluster that hangs would hold them all. */
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

export class ApiError extends Error {
  /** @param {number} status 0 if there was no answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} thrown @returns {Failure} */
export const asFailure = (thrown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/** The refusal of a write whose target is no longer as the user saw it. */
export const changedMeanwhile = () => new ApiError(409, 'Nothing was changed: it exists already, or someone has changed it since you opened it.');

/**
 * For a read whose 404 only means that there is nothing.
 * @param {Failure} error
 */
export const nullIfMissing = (error) => (error.status === 404 ? null : Promise.reject(error));

/**
 * A template tag for a path under `/v1`. Each value is encoded as one segment.
 * @param {TemplateStringsArray} parts
 * @param {...string} values
 */
export const v1 = (parts, ...values) => `/v1${String.raw(parts, ...values.map(encodeURIComponent))}`;

/**
 * A query string with its `?`. Empty parameters are left out.
 * @param {Query} parameters
 * @returns {string}
 */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, String(one ?? '')]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value !== '')));
  return text && `?${text}`;
}

/**
 * Throws an `ApiError` unless the call succeeds. A call without a signal times out after a minute.
 * @param {string} path
 * @param {RequestOptions} options
 * @returns {Promise<Response>}
 */
export async function request(path, { query, method = 'GET', body, text, signal, secret = token() } = {}) {
  // The browser would resolve such a segment, and so call a route for something else.
  if (/\/\.\.?(\/|$)/.test(path)) {
    throw new ApiError(400, 'A browser cannot address a name of which a part is "." or "..". Use the steppe command.');
  }
  let response;
  try {
    response = await fetch(path + queryString({ region: currentLocation().region, ...query }), {
      method,
      body: text ?? JSON.stringify(body),
      headers: secret ? { 'X-Nomad-Token': secret } : {},
      cache: 'no-store',
      signal: signal ?? AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(method === 'GET' ? [reads.signal] : [])]),
    });
  } catch {
    const outcome = method === 'GET' ? '' : ' The request may or may not have reached it.';
    throw new ApiError(0, `The gateway does not answer.${outcome}`);
  }
  if (!response.ok) {
    const detail = decodeURIComponent(response.headers.get('X-Steppe-Error-Detail') ?? '');
    throw new ApiError(response.status, detail || (await response.text()).trim() || `The gateway answered ${response.status}.`);
  }
  return response;
}

/** @template T @param {string} path @param {Query} [query] @returns {Promise<T>} */
export const get = async (path, query) => (await request(path, { query })).json();

/** @template T @param {string} path @param {unknown} body @param {Query} [query] @returns {Promise<T>} */
export const post = async (path, body, query) => (await request(path, { method: 'POST', body, query })).json();

/** @param {string} path @param {Query} [query] */
export const remove = (path, query) => request(path, { method: 'DELETE', query });

/**
 * Encodes a name whose slashes are part of the route, such as a variable's path.
 * @param {string} name
 */
export const segments = (name) => name.split('/').map(encodeURIComponent).join('/');

/** @template T @param {string} path @param {Query} query @returns {Promise<{rows: T[], next: string | null}>} */
export async function getPage(path, query) {
  const response = await request(path, { query });
  return { rows: await response.json(), next: response.headers.get('X-Nomad-NextToken') };
}

/**
 * Starts a call whose reply is a stream.
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export async function getStream(path, query, signal) {
  const { body } = await request(path, { query, signal });
  return body ?? new Blob().stream();
}

/**
 * Joins the non-empty terms of a filter expression.
 * @param {...string} terms
 */
export const allOf = (...terms) => terms.filter(Boolean).join(' and ');

/**
 * A term of a filter expression, or none if there is no value.
 * @param {string} field
 * @param {string} value
 */
export const equals = (field, value) => value && `${field} == ${JSON.stringify(value)}`;
