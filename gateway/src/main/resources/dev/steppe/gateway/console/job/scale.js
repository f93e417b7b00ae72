// Scales a group, but only if the job is still as the user saw it.

import { get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { number } from '../core/format.js';
import { Action } from '../parts/action.js';
import { dialogButtons, finishDialog, openDialog } from '../parts/dialog.js';
import { diffView } from '../parts/diff.js';
import { field, form } from '../parts/fields.js';
import { notice, when } from '../parts/layout.js';

/** The job as it is now, and each version that came after the one that was shown. */
async function changesSince(shown, group) {
  const query = { namespace: shown.Namespace };
  const [history, status] = await Promise.all([get(v1`/job/${shown.ID}/versions`, { ...query, diffs: true }), get(v1`/job/${shown.ID}/scale`, query)]);
  const events = status.TaskGroups?.[group]?.Events ?? [];
  const changes = history.Versions
    .map((version, at) => ({ version, diff: history.Diffs?.[at], message: events.find((event) => event.CreateIndex === version.JobModifyIndex)?.Message }))
    .filter(({ version }) => version.JobModifyIndex > shown.JobModifyIndex);
  return { job: history.Versions[0], changes };
}

function conflictView({ from, to, changes }) {
  return h('div.stacked.close', { id: 'conflict' },
    notice('warn', h('b', 'Nothing was scaled. '), `The job changed after you opened this: its index went from ${from} to ${to}.`),
    changes.map(({ version, diff, message }) => [
      h('p', h('b', `Version ${version.Version}`), h('span.muted', ' · ', when(version.SubmitTime), message && ` · ${message}`)),
      diff && diffView(diff),
    ]));
}

/** @param {any} job the dialog holds on to this version, whatever the page behind it learns @param {string} name */
export function openScaleDialog(job, name) {
  const action = new Action();
  let shown = job;
  const group = () => shown.TaskGroups.find(({ Name }) => Name === name);
  let count = String(group().Count);
  let message = '';
  let conflict;

  const submit = () => action.run(async () => {
    const body = { Count: Number(count), Target: { Group: name }, Message: message.trim() || 'Scaled in the console', JobModifyIndex: shown.JobModifyIndex };
    try {
      await post(v1`/job/${job.ID}/scale`, body, { namespace: job.Namespace });
    } catch (error) {
      if (error.status !== 409) {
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
      h('p', group() ? ['The count is ', h('b', number(Count))] : 'The group is gone', ', as of job modify index ', h('b', { id: 'shown-index' }, shown.JobModifyIndex), '.',
        Scaling && ` Its policy allows ${Scaling.Min} to ${Scaling.Max}.`),
      field('New count', { type: 'number', name: 'count', required: true, autofocus: true, min: Scaling?.Min ?? 0, max: Scaling?.Max }, count, (text) => (count = text)),
      field('Reason (optional)', { name: 'reason', maxlength: 1000, autocomplete: 'off' }, message, (text) => (message = text)),
      dialogButtons(conflict ? `Scale to ${count} anyway` : 'Scale', action, { disabled: !group() }));
  });
  document.querySelector('dialog [name=count]').select();
}
