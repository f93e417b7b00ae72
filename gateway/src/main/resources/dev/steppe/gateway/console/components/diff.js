// The difference between two versions of a job, as `job plan` and `job history` give it.

import { h } from '../core/dom.js';
import { duration } from '../core/format.js';

const SIGNS = { None: '', Added: '+', Deleted: '−', Edited: '~' };

/** A new job lists every default, which would bury what its author wrote. */
const UNSET = new Set(['', '0', 'false']);

/** The API gives these fields in nanoseconds. A user's own keys, as in `Env[DELAY]`, end with a bracket. */
const DURATION_FIELD = /(Timeout|Deadline|Delay|Interval|Time|Stagger|Duration|After|Disconnect|Grace|Splay|TTL|Period|Cooldown)$/;

/** @param {string} name @param {string} value */
function readable(name, value) {
  const isWait = (name === 'Min' || name === 'Max') && value.endsWith('000000');
  return (DURATION_FIELD.test(name) || isWait) && /^\d+$/.test(value) ? duration(Number(value)) : value;
}

/** @template {Api.Change} T @param {Api.List<T> | undefined} parts */
const changed = (parts) => (parts ?? []).filter((part) => part.Type !== 'None');

/** @param {Api.Change} part @param {number} depth @param {...Child} content */
function line(part, depth, ...content) {
  return h('div', { class: part.Type.toLowerCase(), vars: { depth } },
    h('span.sign', { role: 'img', 'aria-label': part.Type }, SIGNS[part.Type]),
    h('span', content, part.Annotations?.map((note) => h('em', note))));
}

/** @param {Api.FieldDiff} field @param {number} depth */
function fieldLine(field, depth) {
  const before = field.Type !== 'Added' && h('del', readable(field.Name, field.Old));
  const after = field.Type !== 'Deleted' && h('ins', readable(field.Name, field.New));
  return line(field, depth, `${field.Name}: `, before, before && after && ' → ', after);
}

/** @param {Api.Diff} block @param {number} depth @returns {Child[]} */
function lines(block, depth) {
  /** @param {Api.List<Api.Diff> | undefined} parts @param {(part: Api.Diff) => string} name */
  const nested = (parts, name) => changed(parts).flatMap((part) => [line(part, depth, h('b', name(part))), ...lines(part, depth + 1)]);
  return [
    ...changed(block.Fields).filter((field) => field.Type !== 'Added' || block.Type !== 'Added' || !UNSET.has(field.New)).map((field) => fieldLine(field, depth)),
    ...nested(block.Objects, (part) => part.Name),
    ...nested(block.TaskGroups, (part) => `group "${part.Name}"`),
    ...nested(block.Tasks, (part) => `task "${part.Name}"`),
  ];
}

/** @param {Api.Diff} diff */
export function diffView(diff) {
  const content = lines(diff, 0);
  return content.length ? h('div.diff', { tabindex: 0 }, content) : h('p.muted', 'The specification is the same.');
}
