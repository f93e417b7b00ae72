// Numbers, sizes and times as people read them.

const WHOLE = new Intl.NumberFormat('en');
const ROUGH = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const number = (value) => WHOLE.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
export const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;
export const shortId = (id) => id.slice(0, 8);
export const sum = (items, pick) => items.reduce((total, item) => total + pick(item), 0);
export const byText = new Intl.Collator('en', { numeric: true }).compare;

/** @returns {[string, any][]} a map of the API, which is null when empty, in order of its keys */
export const sortedEntries = (map) => Object.entries(map ?? {}).sort(([a], [b]) => byText(a, b));

function scaled(value, step, units) {
  const power = Math.min(units.length - 1, Math.floor(Math.log(Math.max(1, value)) / Math.log(step) + 1e-9));
  return `${ROUGH.format(value / step ** power)} ${units[power]}`;
}

export const bytes = (value) => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
export const mebibytes = (value) => scaled(value, 1024, ['MiB', 'GiB', 'TiB', 'PiB']);
export const megahertz = (value) => scaled(value, 1000, ['MHz', 'GHz', 'THz']);

/** @param {number | string} time Unix nanoseconds or RFC 3339, as the API has both @returns {number} milliseconds */
export const millis = (time) => (typeof time === 'number' ? time / 1e6 : Date.parse(time));
export const moment = (time) => MOMENT.format(millis(time));

/** "5m ago", or "in 5m". */
export function relative(time) {
  const seconds = (Date.now() - millis(time)) / 1000;
  const [size, unit] = [[86_400, 'd'], [3_600, 'h'], [60, 'm']].find(([least]) => Math.abs(seconds) >= least) ?? [];
  if (!unit) {
    return seconds > -5 ? 'just now' : 'in under a minute';
  }
  const span = `${Math.floor(Math.abs(seconds) / size)}${unit}`;
  return seconds > 0 ? `${span} ago` : `in ${span}`;
}
