// Drains a node, after showing what that would do.

import { AsyncAction } from '../components/action.js';
import { dialogButtons, finishDialog, openDialog } from '../components/dialog.js';
import { checkbox, form, select } from '../components/fields.js';
import { notice } from '../components/layout.js';
import { loadingState } from '../components/states.js';
import { post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { whatIfView } from './what-if.js';

const MINUTE_NS = 60e9;

/** @type {SelectOption[]} */
const DEADLINES = [
  [String(10 * MINUTE_NS), 'Within 10 minutes'],
  [String(60 * MINUTE_NS), 'Within an hour'],
  [String(1440 * MINUTE_NS), 'Within a day'],
  ['0', 'With no deadline'],
  ['-1', 'At once'],
];

/** @param {Api.Node} node */
export function openDrainDialog(node) {
  const action = new AsyncAction();
  const spec = { Deadline: 60 * MINUTE_NS, IgnoreSystemJobs: false, Surge: false };
  /** @type {Resource<Api.WhatIf>} */
  let preview;

  /** @param {Partial<typeof spec>} fields */
  const change = (fields) => {
    Object.assign(spec, fields);
    // A drain without a deadline may never end, so what-if takes none.
    const Drain = { ...spec, NodeIDs: [node.ID], Deadline: spec.Deadline || undefined };
    preview = new Resource(() => post(v1`/steppe/what-if`, { Drain }));
    preview.refresh();
  };
  const submit = () => action.run(async () => {
    await post(v1`/node/${node.ID}/drain`, { DrainSpec: spec });
    finishDialog(`Draining ${node.Name}.`);
  });

  change({});
  openDialog(`Drain ${node.Name}?`, () => {
    const { value, error } = preview;
    // An operator may have to drain even when the preview fails.
    const risky = Boolean(error) || Boolean(value?.Totals.NewlyNoRoom);
    return form(submit,
      h('div.row',
        select('Deadline', DEADLINES, String(spec.Deadline), (text) => change({ Deadline: Number(text) })),
        checkbox('Leave system jobs running', spec.IgnoreSystemJobs, (checked) => change({ IgnoreSystemJobs: checked })),
        checkbox('Start replacements first', spec.Surge, (checked) => change({ Surge: checked }))),
      spec.Deadline === 0 && h('p.muted', 'The preview assumes a deadline of an hour. Without one, batch work may finish here, and some of what has no room stays.'),
      h('div.stacked', { id: 'what-if', 'aria-live': 'polite' },
        error ? notice('warn', `There is no preview: ${error.message}`) : value ? whatIfView(value) : loadingState()),
      dialogButtons(risky ? 'Drain anyway' : 'Drain', action, { danger: true, disabled: !value && !error }));
  });
}
