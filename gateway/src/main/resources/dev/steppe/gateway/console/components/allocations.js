// The table of allocations that a job and a node share.

import { h } from '../core/dom.js';
import { shortId, sum } from '../core/format.js';
import { paths } from '../core/router.js';
import { relativeTime } from './layout.js';
import { allocationBadges } from './status.js';
import { table } from './table.js';

/**
 * An allocation's name without its job, as in "web[2]".
 * @param {Api.AllocationListItem} allocation
 */
export const shortName = (allocation) => allocation.TaskGroup + allocation.Name.slice(allocation.Name.lastIndexOf('['));

/** @param {Api.AllocationListItem} allocation */
export const nodeLink = (allocation) => h('a', { href: paths.node(allocation.NodeID) }, allocation.NodeName || shortId(allocation.NodeID));

/** @param {Api.JobRef} owner */
export const jobLink = (owner) => h('a', { href: paths.job(owner.JobID, owner.Namespace) }, owner.JobID);

/**
 * A job's page passes `Node` as the column to link, and a node's page passes `Job`.
 * @param {Api.AllocationListItem[]} allocations
 * @param {'Node' | 'Job'} other
 */
export function allocationTable(allocations, other) {
  return table([
    ['Allocation', (it) => h('a.strong', { href: paths.allocation(it.ID) }, shortName(it))],
    ['ID', (it) => h('code', shortId(it.ID)), 'wide unbroken'],
    ['Status', allocationBadges],
    [other, other === 'Node' ? nodeLink : jobLink],
    ['Version', (it) => it.JobVersion, 'wide number'],
    ['Restarts', (it) => sum(Object.values(it.TaskStates ?? {}), (task) => task.Restarts), 'wide number'],
    ['Created', (it) => relativeTime(it.CreateTime), 'wide number'],
  ], allocations, (it) => it.ID);
}
