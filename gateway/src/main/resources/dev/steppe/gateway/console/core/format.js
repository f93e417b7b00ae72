// Numbers, sizes and times as people read them.

const INTEGER = new Intl.NumberFormat('en');
const ONE_DECIMAL = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

/** @type {[seconds: number, suffix: string][]} */
const TIME_UNITS = [[86_400, 'd'], [3_600, 'h'], [60, 'm']];
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** @param {number} value */
export const number = (value) => INTEGER.format(value);

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;

/** @param {string} id */
export const shortId = (id) => id.slice(0, 8);

/** @template T @param {T[]} items @param {(item: T) => number} pick */
export const sum = (items, pick) => items.reduce((total, item) => total + pick(item), 0);

/** @template T @param {Api.List<T> | undefined} list @returns {list is T[]} */
export const hasItems = (list) => Boolean(list?.length);

export const compareText = new Intl.Collator('en', { numeric: true }).compare;

/**
 * The entries of an API map, sorted by key.
 * @template T
 * @param {Api.Dict<T> | undefined} map
 * @returns {[string, T][]}
 */
export const sortedEntries = (map) => Object.entries(map ?? {}).sort(([a], [b]) => compareText(a, b));

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  const power = Math.min(units.length - 1, Math.floor(Math.log(Math.max(1, value)) / Math.log(step) + 1e-9));
  return `${ONE_DECIMAL.format(value / step ** power)} ${units[power]}`;
}

/** @type {AmountFormat} */
export const bytes = (value) => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);

/** @type {AmountFormat} */
export const mebibytes = (value) => scaled(value, 1024, ['MiB', 'GiB', 'TiB', 'PiB']);

/** @type {AmountFormat} */
export const megahertz = (value) => scaled(value, 1000, ['MHz', 'GHz', 'THz']);

/**
 * Converts to Unix milliseconds.
 * @param {Api.Time} time
 */
export const millis = (time) => (typeof time === 'number' ? time / 1e6 : Date.parse(time));

/** @param {Api.Time} time */
export const dateTime = (time) => DATE_TIME.format(millis(time));

/**
 * "5m ago", or "in 5m".
 * @param {Api.Time} time
 */
export function timeAgo(time) {
  const seconds = (Date.now() - millis(time)) / 1000;
  const [size, unit] = TIME_UNITS.find(([least]) => Math.abs(seconds) >= least) ?? [];
  if (!size) {
    return seconds > -5 ? 'just now' : 'in under a minute';
  }
  const span = `${Math.floor(Math.abs(seconds) / size)}${unit}`;
  return seconds > 0 ? `${span} ago` : `in ${span}`;
}

/**
 * "1h30m", as job files spell it.
 * @param {number} nanoseconds
 */
export function duration(nanoseconds) {
  let left = Math.round(nanoseconds / 1e6);
  return Object.entries({ h: 3_600_000, m: 60_000, s: 1000, ms: 1 }).map(([unit, size]) => {
    const whole = Math.floor(left / size);
    left -= whole * size;
    return whole ? `${whole}${unit}` : '';
  }).join('') || '0s';
}

/** @param {string} base64 */
export const fromBase64 = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** @param {string} text encoded as UTF-8 */
export const toBase64 = (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));

/**
 * Splits a comma-separated list.
 * @param {string} text
 */
export const words = (text) => text.split(',').map((word) => word.trim()).filter(Boolean);
