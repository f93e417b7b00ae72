// What a change to the cluster would do, as the scheduler worked it out on a copy.

import { h } from '../core/dom.js';
import { count, number } from '../core/format.js';
import { notice } from '../parts/layout.js';
import { badge } from '../parts/status.js';
import { table } from '../parts/table.js';

const MOST_LISTED = 100;

function verdict({ Totals, NoRoom }) {
  if (!Totals.NewlyNoRoom) {
    return notice('good', Totals.Moved ? 'There is room for everything that would move.' : 'Nothing would have to move.');
  }
  const worse = (NoRoom ?? []).filter((group) => group.Count > group.CountBefore).slice(0, MOST_LISTED);
  return notice('bad', h('b', `${count(Totals.NewlyNoRoom, 'allocation')} would have no room.`),
    h('ul', worse.map((group) => h('li', `${number(group.Count - group.CountBefore)} of ${group.JobID}.${group.Group}: ${(group.Reasons ?? []).join('; ')}`))));
}

export function whatIfView(outcome) {
  const { Totals, Moved, Stopped, Preempted, Hidden } = outcome;
  const fates = [[Preempted, 'preempted', 'bad'], [Stopped, 'stops', 'warn'], [Moved, 'moves', 'info']]
    .flatMap(([entries, fate, tone]) => (entries ?? []).map((entry) => ({ ...entry, fate, tone })));
  const unlisted = Totals.Moved + Totals.Stopped + Totals.Preempted - Math.min(fates.length, MOST_LISTED);
  return [
    verdict(outcome),
    h('div.figures', [['move', Totals.Moved], ['stop', Totals.Stopped], ['preempted', Totals.Preempted], ['without room', Totals.NewlyNoRoom]]
      .map(([label, total]) => h('div', h('strong', number(total)), h('span.muted', label)))),
    fates.length > 0 && h('div.clipped', { tabindex: 0 }, table([
      ['Allocation', (entry) => entry.Name],
      ['Outcome', (entry) => badge(entry.fate, entry.tone)],
      ['To', (entry) => entry.ToNodeName],
    ], fates.slice(0, MOST_LISTED))),
    unlisted > 0 && h('p.muted', `And ${number(unlisted)} more${Hidden ? ', of which your token may not read all' : ''}.`),
  ];
}
