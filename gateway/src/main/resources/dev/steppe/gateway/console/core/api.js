// Calls the public API, with the user's token and in the region on screen.

import { place } from './router.js';
import { token } from './token.js';

const PATIENCE_MS = 60_000;

/**
 * @typedef {Record<string, string | number | boolean | string[] | undefined>} Parameters
 * @typedef {{query?: Parameters, method?: string, body?: unknown, signal?: AbortSignal, secret?: string}} Options
 */

export class ApiError extends Error {
  /** @param {number} status 0 if there was no answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A template tag: a path under `/v1`, in which each value is one segment whatever it holds. */
export const v1 = (parts, ...values) => `/v1${String.raw(parts, ...values.map(encodeURIComponent))}`;

/** @param {Parameters} parameters @returns {string} a query string with its `?`, less the empty parameters */
function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, one ?? '']));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value !== '')));
  return text && `?${text}`;
}

/**
 * A call with a signal may take any time; one without is given up after a minute.
 * @param {string} path @param {Options} options @returns {Promise<Response>} a success
 */
export async function request(path, { query, method = 'GET', body, signal, secret = token() } = {}) {
  let response;
  try {
    response = await fetch(path + queryString({ region: place().region, ...query }), {
      method,
      body: JSON.stringify(body),
      headers: secret ? { 'X-Nomad-Token': secret } : {},
      cache: 'no-store',
      signal: signal ?? AbortSignal.timeout(PATIENCE_MS),
    });
  } catch {
    const outcome = method === 'GET' ? '' : ' The request may or may not have reached it.';
    throw new ApiError(0, `The gateway does not answer.${outcome}`);
  }
  if (!response.ok) {
    throw new ApiError(response.status, (await response.text()).trim() || `The gateway answered ${response.status}.`);
  }
  return response;
}

/** @param {string} path @param {Parameters} [query] */
export const get = async (path, query) => (await request(path, { query })).json();

/** @param {string} path @param {unknown} body @param {Parameters} [query] */
export const post = async (path, body, query) => (await request(path, { method: 'POST', body, query })).json();

/** @param {string} path @param {Parameters} query @returns {Promise<{rows: any[], next: string | null}>} */
export async function getPage(path, query) {
  const response = await request(path, { query });
  return { rows: await response.json(), next: response.headers.get('X-Nomad-NextToken') };
}

/** Joins the terms of a filter expression that are not empty. */
export const allOf = (...terms) => terms.filter(Boolean).join(' and ');

/** A term of a filter expression, or none if there is no value. */
export const equals = (field, value) => value && `${field} == ${JSON.stringify(value)}`;

/** A term that looks for plain text, in any letter case. */
export const holds = (field, text) => text && `${field} matches ${JSON.stringify(`(?i)${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}`)}`;
