// Dispatches a parameterized job.

import { openForm } from '../../components/dialog.js';
import { field, textArea } from '../../components/fields.js';
import { post, v1 } from '../../core/api.js';
import { h } from '../../core/dom.js';
import { toBase64 } from '../../core/format.js';

/** @param {Api.Job} job */
export function openDispatchDialog({ ID, Namespace: namespace, Meta, ParameterizedJob: parameters }) {
  const required = parameters?.MetaRequired ?? [];
  /** @type {Map<string, string>} */
  const meta = new Map();
  let payload = '';
  // A second try after a lost reply must not dispatch twice.
  const idempotencyToken = `console-${crypto.getRandomValues(new Uint32Array(3)).join('-')}`;

  const view = () => [
    h('p', 'This runs the job once, as a job of its own.'),
    [...required, ...(parameters?.MetaOptional ?? [])].map((name) => field(
      required.includes(name) ? name : `${name} (optional)`,
      { name, required: required.includes(name), placeholder: Meta?.[name], autocomplete: 'off' },
      meta.get(name) ?? '',
      (text) => meta.set(name, text))),
    parameters?.Payload !== 'forbidden' && textArea(
      parameters?.Payload === 'required' ? 'Payload' : 'Payload (optional)',
      { name: 'payload', required: parameters?.Payload === 'required' },
      payload,
      (text) => (payload = text)),
  ];
  openForm({ title: `Dispatch ${ID}`, label: 'Dispatch', done: 'The job is dispatched.' }, view, () => {
    const body = { Payload: toBase64(payload), Meta: Object.fromEntries([...meta].filter(([, value]) => value)) };
    return post(v1`/job/${ID}/dispatch`, body, { namespace, idempotency_token: idempotencyToken });
  });
}
