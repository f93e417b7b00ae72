// Scales a group, but only if the job is still as the user saw it.

import { AsyncAction } from '../../components/action.js';
import { dialogButtons, finishDialog, openDialog } from '../../components/dialog.js';
import { diffView } from '../../components/diff.js';
import { field, form } from '../../components/fields.js';
import { notice, relativeTime } from '../../components/layout.js';
import { asFailure, get, post, v1 } from '../../core/api.js';
import { h } from '../../core/dom.js';
import { number } from '../../core/format.js';

/** @typedef {{from: number, to: number, changes: {version: Api.Job, diff?: Api.Diff, message?: string}[]}} Conflict */

/**
 * The job as it is now, and each version that came after the one that was shown.
 * @param {Api.Job} shown
 * @param {string} group
 */
async function changesSince(shown, group) {
  const query = { namespace: shown.Namespace };
  /** @type {[Api.JobVersions, Api.ScaleStatus]} */
  const [history, status] = await Promise.all([get(v1`/job/${shown.ID}/versions`, { ...query, diffs: true }), get(v1`/job/${shown.ID}/scale`, query)]);
  const events = status.TaskGroups?.[group]?.Events ?? [];
  const changes = history.Versions
    .map((version, at) => ({ version, diff: history.Diffs?.[at], message: events.find((event) => event.CreateIndex === version.JobModifyIndex)?.Message }))
    .filter(({ version }) => version.JobModifyIndex > shown.JobModifyIndex);
  return { job: history.Versions[0], changes };
}

/** @param {Conflict} conflict */
function conflictView({ from, to, changes }) {
  return h('div.stacked.close', { id: 'conflict' },
    notice('warn', h('b', 'Nothing was scaled. '), `The job changed after you opened this: its index went from ${from} to ${to}.`),
    changes.map(({ version, diff, message }) => [
      h('p', h('b', `Version ${version.Version}`), h('span.muted', ' · ', relativeTime(version.SubmitTime), message && ` · ${message}`)),
      diff && diffView(diff),
    ]));
}

/**
 * The dialog keeps this version of the job, even when the page behind it loads a newer one.
 * @param {Api.Job} job
 * @param {string} name
 */
export function openScaleDialog(job, name) {
  const action = new AsyncAction();
  let shown = job;
  const group = () => shown.TaskGroups.find(({ Name }) => Name === name);
  let count = String(group()?.Count);
  let message = '';
  /** @type {Conflict | undefined} */
  let conflict;

  const submit = () => action.run(async () => {
    const body = { Count: Number(count), Target: { Group: name }, Message: message.trim() || 'Scaled in the console', JobModifyIndex: shown.JobModifyIndex };
    try {
      await post(v1`/job/${job.ID}/scale`, body, { namespace: job.Namespace });
    } catch (error) {
      if (asFailure(error).status !== 409) {
        throw error;
      }
      const { job: newest, changes } = await changesSince(shown, name);
      conflict = { from: shown.JobModifyIndex, to: newest.JobModifyIndex, changes };
      shown = newest;
      return;
    }
    finishDialog(`Scaled ${name} to ${number(body.Count)}.`);
  });

  openDialog(`Scale ${name}`, () => {
    const { Count, Scaling } = group() ?? {};
    return form(submit,
      conflict && conflictView(conflict),
      h('p', Count !== undefined ? ['The count is ', h('b', number(Count))] : 'The group is gone', ', as of job modify index ', h('b', { id: 'shown-index' }, shown.JobModifyIndex), '.',
        Scaling && ` Its policy allows ${Scaling.Min} to ${Scaling.Max}.`),
      field('New count', { type: 'number', name: 'count', required: true, autofocus: true, min: Scaling?.Min ?? 0, max: Scaling?.Max }, count, (text) => (count = text)),
      field('Reason (optional)', { name: 'reason', maxlength: 1000, autocomplete: 'off' }, message, (text) => (message = text)),
      dialogButtons(conflict ? `Scale to ${count} anyway` : 'Scale', action, { disabled: !group() }));
  });
  /** @type {HTMLInputElement} */ (document.querySelector('dialog [name=count]')).select();
}
