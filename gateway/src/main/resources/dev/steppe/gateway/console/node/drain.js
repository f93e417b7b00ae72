// Drains a node, after showing what that would do.

import { post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { Action } from '../parts/action.js';
import { dialogButtons, finishDialog, openDialog } from '../parts/dialog.js';
import { checkbox, choice, form } from '../parts/fields.js';
import { notice } from '../parts/layout.js';
import { loading } from '../parts/states.js';
import { whatIfView } from './what-if.js';

const MINUTE_NS = 60e9;

const DEADLINES = [[10 * MINUTE_NS, 'Within 10 minutes'], [60 * MINUTE_NS, 'Within an hour'], [1440 * MINUTE_NS, 'Within a day'], [0, 'With no deadline'], [-1, 'At once']]
  .map(([nanoseconds, label]) => [String(nanoseconds), label]);

export function openDrainDialog(node) {
  const action = new Action();
  const spec = { Deadline: 60 * MINUTE_NS, IgnoreSystemJobs: false };
  let preview;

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
    // An operator may have to drain even when no preview can be had.
    const risky = Boolean(error) || value?.Totals.NewlyNoRoom > 0;
    return form(submit,
      h('div.row',
        choice('Deadline', DEADLINES, String(spec.Deadline), (text) => change({ Deadline: Number(text) })),
        checkbox('Leave system jobs running', spec.IgnoreSystemJobs, (checked) => change({ IgnoreSystemJobs: checked }))),
      spec.Deadline === 0 && h('p.muted', 'The preview assumes a deadline of an hour. Without one, batch work may finish here, and some of what has no room stays.'),
      h('div.stacked', { id: 'what-if', 'aria-live': 'polite' },
        error ? notice('warn', `There is no preview: ${error.message}`) : value ? whatIfView(value) : loading()),
      dialogButtons(risky ? 'Drain anyway' : 'Drain', action, { danger: true, disabled: !value && !error }));
  });
}
