// What running a job would do.

import { h } from '../core/dom.js';
import { count, number, shortId, sortedEntries } from '../core/format.js';
import { paths } from '../core/router.js';
import { diffView } from '../parts/diff.js';
import { notice, when } from '../parts/layout.js';
import { shortfall } from '../parts/shortfall.js';
import { badge } from '../parts/status.js';

const EFFECTS = [
  ['Place', 'to create', 'good'],
  ['Canary', 'as canaries', 'info'],
  ['DestructiveUpdate', 'to replace', 'warn'],
  ['InPlaceUpdate', 'to update in place', 'info'],
  ['Migrate', 'to move', 'warn'],
  ['Stop', 'to stop', 'bad'],
  ['Ignore', 'unchanged', 'quiet'],
];

const MOST_VICTIMS = 10;

function effects([group, updates]) {
  return h('li', h('div.spread', h('b', group),
    h('span.row.tight', EFFECTS.filter(([name]) => updates[name] > 0).map(([name, label, tone]) => badge(`${number(updates[name])} ${label}`, tone)))));
}

function victims(allocations) {
  return allocations.length > 0 && notice('warn', h('b', `It would preempt ${count(allocations.length, 'allocation')}.`),
    h('ul', allocations.slice(0, MOST_VICTIMS).map((it) => h('li', h('a', { href: paths.allocation(it.ID) }, it.Name || shortId(it.ID))))));
}

export function planView({ Annotations, FailedTGAllocs, Diff, Warnings, NextPeriodicLaunch }) {
  const fits = !Object.keys(FailedTGAllocs ?? {}).length;
  return [
    fits ? notice('good', 'Everything has room.') : notice('warn', h('b', 'Some of it would wait.'), shortfall(FailedTGAllocs)),
    Warnings && notice('warn', Warnings.trim()),
    victims(Annotations?.PreemptedAllocs ?? []),
    Date.parse(NextPeriodicLaunch) > 0 && h('p', 'Its next launch is ', when(NextPeriodicLaunch), '.'),
    h('ul.entries', sortedEntries(Annotations?.DesiredTGUpdates).map(effects)),
    Diff && diffView(Diff),
  ];
}
