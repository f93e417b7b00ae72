// What a change to the cluster would do, as the scheduler worked it out on a copy.

import { notice } from '../components/layout.js';
import { badge } from '../components/status.js';
import { table } from '../components/table.js';
import { h } from '../core/dom.js';
import { count, hasItems, number } from '../core/format.js';

const MAX_LISTED = 100;

/** @param {Api.WhatIf} outcome */
function verdict({ Totals, NoRoom }) {
  if (!Totals.NewlyNoRoom) {
    return notice('good', Totals.Moved ? 'There is room for everything that would move.' : 'Nothing would have to move.');
  }
  const worse = (NoRoom ?? []).filter((group) => group.Count > group.CountBefore).slice(0, MAX_LISTED);
  return notice('bad', h('b', `${count(Totals.NewlyNoRoom, 'allocation')} would have no room.`),
    h('ul', worse.map((group) => h('li', `${number(group.Count - group.CountBefore)} of ${group.JobID}.${group.Group}: ${(group.Reasons ?? []).join('; ')}`))));
}

/** @param {Api.WhatIf} outcome */
export function whatIfView(outcome) {
  const { Totals, Moved, Stopped, Preempted, Hidden } = outcome;
  /** @type {[Api.List<Api.WhatIfAllocation>, string, string][]} */
  const categories = [[Preempted, 'preempted', 'bad'], [Stopped, 'stops', 'warn'], [Moved, 'moves', 'info']];
  const changes = categories.flatMap(([entries, effect, tone]) => (entries ?? []).map((entry) => ({ ...entry, effect, tone })));
  const unlisted = Totals.Moved + Totals.Stopped + Totals.Preempted - Math.min(changes.length, MAX_LISTED);
  return [
    verdict(outcome),
    hasItems(outcome.Warnings) && notice('warn', h('ul', outcome.Warnings.slice(0, MAX_LISTED).map(({ JobID, Group, Text }) => h('li', `${JobID}.${Group} ${Text}`)))),
    h('div.figures', Object.entries({ move: Totals.Moved, stop: Totals.Stopped, preempted: Totals.Preempted, 'without room': Totals.NewlyNoRoom })
      .map(([label, total]) => h('div', h('strong', number(total)), h('span.muted', label)))),
    changes.length > 0 && h('div.clipped', { tabindex: 0 }, table([
      ['Allocation', (entry) => entry.Name],
      ['Outcome', (entry) => badge(entry.effect, entry.tone)],
      ['To', (entry) => entry.ToNodeName],
    ], changes.slice(0, MAX_LISTED))),
    unlisted > 0 && h('p.muted', `And ${number(unlisted)} more${Hidden ? ', of which your token may not read all' : ''}.`),
  ];
}
