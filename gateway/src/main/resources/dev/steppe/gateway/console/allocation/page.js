// One allocation: its heading, and whichever of its tabs is open.

import { nodeLink, shortName } from '../components/allocations.js';
import { confirmButton } from '../components/dialog.js';
import { chosenTab, heading, relativeTime } from '../components/layout.js';
import { readById } from '../components/short-id.js';
import { resourceView } from '../components/states.js';
import { allocationBadges, isLive } from '../components/status.js';
import { post, v1 } from '../core/api.js';
import { shortId } from '../core/format.js';
import { may } from '../core/rights.js';
import { paths } from '../core/router.js';
import { filesTab } from './files.js';
import { logsTab, mayReadLogs } from './logs.js';
import { tasksTab } from './tasks.js';
import { terminalTab } from './terminal.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/**
 * A tab is created once the allocation has loaded. Its view gets the latest allocation at each redraw.
 * @typedef {(live: LiveData, allocation: Api.Allocation) => (allocation: Api.Allocation) => Child} AllocationTab
 */

/** @type {[string, string, AllocationTab][]} */
const TABS = [['', 'Tasks', tasksTab], ['logs', 'Logs', logsTab], ['files', 'Files', filesTab], ['terminal', 'Terminal', terminalTab]];

/** @param {string} namespace @returns {(tab: string) => boolean} */
const offeredIn = (namespace) => (tab) => ({ logs: mayReadLogs(namespace), files: may('read-fs', namespace), terminal: may('alloc-exec', namespace) })[tab] ?? true;

/** @param {Api.Allocation} allocation */
function actions(allocation) {
  const { ID } = allocation;
  return isLive(allocation) && allocation.DesiredStatus === 'run' && may('alloc-lifecycle', allocation.Namespace) && [
    confirmButton('Restart', { question: `Restart ${shortName(allocation)}?`, effect: 'Its running tasks start again on the same node.', done: 'The tasks are restarting.' },
      () => post(v1`/client/allocation/${ID}/restart`, {})),
    confirmButton('Stop', { question: `Stop ${shortName(allocation)}?`, effect: 'It stops, and the scheduler places another if the job still needs one.', done: 'The allocation is stopping.', danger: true },
      () => post(v1`/allocation/${ID}/stop`, {})),
  ];
}

/** @param {LiveData} live @param {string} id @returns {Page} */
export function allocationPage(live, id) {
  const tab = chosenTab(TABS, (other) => paths.allocation(id, { tab: other }));
  /** @type {Resource<Api.Allocation | undefined>} */
  const resource = live.read('allocation', () => readById('allocation', id, live.signal));
  live.follow(() => ({ topic: [`Allocation:${id}`] }));
  /** @type {ReturnType<AllocationTab> | undefined} */
  let content;

  return {
    title: () => resource.value?.Name ?? shortId(id),
    view: () => {
      const it = resource.value;
      /** @type {Breadcrumb[]} */
      const jobLink = it ? [[it.JobID, paths.job(it.JobID, it.Namespace)]] : [];
      return [
        heading({
          title: it ? shortName(it) : shortId(id),
          trail: [['Jobs', paths.jobs()], ...jobLink],
          badges: it && allocationBadges(it),
          summary: it && [`${shortId(id)} · version ${it.JobVersion} · on `, nodeLink(it), ' · created ', relativeTime(it.CreateTime)],
          actions: it && actions(it),
        }),
        resourceView(resource, (value) => value && [tab.bar(offeredIn(value.Namespace)), (content ??= tab.create(live, value))(value)]),
      ];
    },
  };
}
