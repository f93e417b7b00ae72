// The table of allocations that a job and a node share.

import { h } from '../core/dom.js';
import { shortId, sum } from '../core/format.js';
import { paths } from '../core/router.js';
import { when } from './layout.js';
import { allocationBadges } from './status.js';
import { table } from './table.js';

/** "web[2]", where the job goes without saying. */
export const slotOf = (allocation) => allocation.TaskGroup + allocation.Name.slice(allocation.Name.lastIndexOf('['));

export const nodeLink = (allocation) => h('a', { href: paths.node(allocation.NodeID) }, allocation.NodeName || shortId(allocation.NodeID));

export const jobLink = (thing) => h('a', { href: paths.job(thing.JobID, thing.Namespace) }, thing.JobID);

/** @param {'Node' | 'Job'} other the one that the page is not about */
export function allocationTable(allocations, other) {
  return table([
    ['Allocation', (it) => h('a.strong', { href: paths.allocation(it.ID) }, slotOf(it))],
    ['ID', (it) => h('code', shortId(it.ID)), 'wide'],
    ['Status', allocationBadges],
    [other, other === 'Node' ? nodeLink : jobLink],
    ['Version', (it) => it.JobVersion, 'wide number'],
    ['Restarts', (it) => sum(Object.values(it.TaskStates ?? {}), (task) => task.Restarts), 'wide number'],
    ['Created', (it) => when(it.CreateTime), 'wide number'],
  ], allocations, (it) => it.ID);
}
