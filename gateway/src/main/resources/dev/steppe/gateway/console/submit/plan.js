// What running a job would do.

import { diffView } from '../components/diff.js';
import { notice, relativeTime } from '../components/layout.js';
import { placementFailures } from '../components/placement-failures.js';
import { badge } from '../components/status.js';
import { h } from '../core/dom.js';
import { count, number, shortId, sortedEntries } from '../core/format.js';
import { paths } from '../core/router.js';
import { changesNothing, isRerun } from './proposal.js';

/** @import { Proposal } from './proposal.js' */

/** @type {[name: keyof Api.DesiredUpdates, label: string, tone: string][]} */
const EFFECTS = [
  ['Place', 'to create', 'good'],
  ['Canary', 'as canaries', 'info'],
  ['DestructiveUpdate', 'to replace', 'warn'],
  ['InPlaceUpdate', 'to update in place', 'info'],
  ['Migrate', 'to move', 'warn'],
  ['Stop', 'to stop', 'bad'],
  ['Ignore', 'unchanged', 'quiet'],
];

const MAX_PREEMPTIONS = 10;

/** @param {[string, Api.DesiredUpdates]} entry */
function effects([group, first]) {
  // The API tells only the first step of a rollout, and counts what comes later as unchanged.
  const later = first.DestructiveUpdate + first.Canary > 0 ? first.Ignore : 0;
  const updates = { ...first, DestructiveUpdate: first.DestructiveUpdate + later, Ignore: first.Ignore - later };
  const pace = later > 0 && badge(first.Canary ? 'after promotion' : `${number(first.DestructiveUpdate)} at a time`);
  return h('li', h('div.spread', h('b', group), h('span.row.tight', EFFECTS.filter(([name]) => updates[name] > 0)
    .map(([name, label, tone]) => [badge(`${number(updates[name])} ${label}`, tone), name === 'DestructiveUpdate' && pace]))));
}

/** @param {Proposal} proposal */
function verdict(proposal) {
  const { job, current, plan: { FailedTGAllocs, Annotations, Warnings } } = proposal;
  const updates = Object.values(Annotations?.DesiredTGUpdates ?? {});
  if (Object.keys(FailedTGAllocs ?? {}).length) {
    return notice('warn', h('b', 'Some of it would wait.'), placementFailures(FailedTGAllocs));
  }
  if (isRerun(proposal)) {
    return notice('info', job.Type?.endsWith('batch')
      ? 'This job has finished, and the file is the same. Running it again repeats all of its work.'
      : 'Nothing of this job runs any more, and the file is the same. Running it again starts it anew.');
  }
  if (job.Type?.startsWith('sys') && !updates.some((it) => it.Place + it.Canary + it.DestructiveUpdate + it.InPlaceUpdate + it.Ignore)) {
    return notice('bad', h('b', 'It would run nowhere. '), 'No ready node is in its datacenters and node pool, or its count is 0.');
  }
  if (changesNothing(proposal) && !Warnings) {
    return notice('info', 'The cluster already runs exactly this, so nothing would change.');
  }
  return notice('good', current?.Stop ? 'The job is stopped, and this starts it. Everything has room.' : 'Everything has room.');
}

/** @param {Api.AllocationListItem[]} allocations */
function preemptions(allocations) {
  return allocations.length > 0 && notice('warn', h('b', `It would preempt ${count(allocations.length, 'allocation')}.`),
    h('ul', allocations.slice(0, MAX_PREEMPTIONS).map((it) => h('li', h('a', { href: paths.allocation(it.ID) }, it.Name || shortId(it.ID))))));
}

/** @param {Proposal} proposal */
export function planView(proposal) {
  const { kept, undone, plan: { Annotations, Diff, Warnings, NextPeriodicLaunch } } = proposal;
  return [
    undone.length > 0 && notice('bad', h('b', `Version ${undone[0].Version} was released after you opened the editor. `), 'Running this undoes it: the differences below include its changes.'),
    verdict(proposal),
    kept.map((note) => notice('info', note)),
    Warnings && notice('warn', Warnings.trim()),
    preemptions(Annotations?.PreemptedAllocs ?? []),
    NextPeriodicLaunch && Date.parse(NextPeriodicLaunch) > 0 && h('p', 'Its next launch is ', relativeTime(NextPeriodicLaunch), '.'),
    h('ul.entries', sortedEntries(Annotations?.DesiredTGUpdates).map(effects)),
    Diff && diffView(Diff),
  ];
}
