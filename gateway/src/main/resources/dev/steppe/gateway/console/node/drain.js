// Drains a node, or changes its drain, after showing what that would do.

import { AsyncAction } from '../components/action.js';
import { dialogButtons, finishDialog, openDialog } from '../components/dialog.js';
import { checkbox, form, select } from '../components/fields.js';
import { notice } from '../components/layout.js';
import { loadingState } from '../components/states.js';
import { post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { whatIfView } from './what-if.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const MINUTE_NS = 60e9;

/** @type {SelectOption[]} */
const DEADLINES = [
  [String(10 * MINUTE_NS), 'Within 10 minutes'],
  [String(60 * MINUTE_NS), 'Within an hour'],
  [String(1440 * MINUTE_NS), 'Within a day'],
  ['0', 'With no deadline'],
  ['-1', 'At once'],
];

/**
 * What a user who confirms a preview has agreed to lose.
 * @param {Api.WhatIf | undefined} outcome
 */
const harmsOf = (outcome) => [
  ...(outcome?.NoRoom ?? []).filter((it) => it.Count > it.CountBefore).map((it) => ['no room', it.Namespace, it.JobID, it.Group, it.Count - it.CountBefore]),
  ...(outcome?.Warnings ?? []).map((it) => [it.Kind, it.Namespace, it.JobID, it.Group]),
  ...(outcome?.Preempted ?? []).map((it) => ['preempted', it.Name]),
  ...(outcome?.Totals.NewlyNoRoom ? [['in all', outcome.Totals.NewlyNoRoom]] : []),
].map((harm) => JSON.stringify(harm));

/** @param {LiveData} live @param {Api.Node} node */
export function openDrainDialog(live, node) {
  const action = new AsyncAction();
  const closed = new AbortController();
  const { IgnoreSystemJobs = false, Surge = false } = node.DrainStrategy ?? {};
  const spec = { Deadline: 60 * MINUTE_NS, IgnoreSystemJobs, Surge };
  let worsened = false;

  /** @type {Resource<Api.WhatIf>} */
  // A drain without a deadline may never end, so what-if takes none.
  const preview = live.poll(() => post(v1`/steppe/what-if`, { Drain: { ...spec, NodeIDs: [node.ID], Deadline: spec.Deadline || undefined } }), closed.signal);

  /** @param {Partial<typeof spec>} fields */
  const change = (fields) => {
    Object.assign(spec, fields);
    worsened = false;
    preview.reset();
  };
  const submit = () => action.run(async () => {
    const agreed = harmsOf(preview.value);
    const DrainSpec = { ...spec };
    // An operator may have to drain even when there is no preview.
    if (!preview.error) {
      await preview.refresh();
      worsened = Boolean(preview.error) || JSON.stringify(spec) !== JSON.stringify(DrainSpec) || harmsOf(preview.value).some((harm) => !agreed.includes(harm));
      if (worsened || closed.signal.aborted) {
        return;
      }
    }
    await post(v1`/node/${node.ID}/drain`, { DrainSpec });
    finishDialog(node.Drain ? 'The deadline is changed.' : `Draining ${node.Name}.`);
  });

  openDialog(node.Drain ? `Change the drain of ${node.Name}?` : `Drain ${node.Name}?`, () => {
    const { value, error } = preview;
    const risky = Boolean(error) || Boolean(value?.Totals.NewlyNoRoom);
    return form(submit,
      h('div.row',
        select('Deadline', DEADLINES, String(spec.Deadline), (text) => change({ Deadline: Number(text) })),
        checkbox('Start replacements first', spec.Surge, (checked) => change({ Surge: checked })),
        checkbox('Leave system jobs running', spec.IgnoreSystemJobs, (checked) => change({ IgnoreSystemJobs: checked }))),
      h('p.muted', spec.Deadline === 0
        ? 'Batch work stays until it finishes, and so does some of what has no room. The preview assumes a deadline of an hour.'
        : spec.Deadline > 0 ? 'Batch work stays until it finishes or the deadline comes. It is then stopped, and starts anew elsewhere.' : 'Everything stops now, batch work too.'),
      worsened && notice('bad', h('b', 'Nothing was drained. '), 'The preview has just changed. Read it again.'),
      h('div.stacked', { id: 'what-if', 'aria-live': 'polite' },
        error ? notice('warn', `There is no preview: ${error.message}`) : value ? whatIfView(value) : loadingState()),
      dialogButtons(risky ? 'Drain anyway' : 'Drain', action, { danger: true, disabled: !value && !error }));
  }, closed);
}
