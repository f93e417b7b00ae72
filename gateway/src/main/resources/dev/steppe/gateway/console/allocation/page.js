// One allocation: its heading, and whichever of its tabs is open.

import { get, post, v1 } from '../core/api.js';
import { shortId } from '../core/format.js';
import { paths, place } from '../core/router.js';
import { nodeLink, slotOf } from '../parts/allocations.js';
import { askingButton } from '../parts/dialog.js';
import { heading, tabs, when } from '../parts/layout.js';
import { loaded } from '../parts/states.js';
import { allocationBadges, isLive } from '../parts/status.js';
import { filesTab } from './files.js';
import { logsTab } from './logs.js';
import { tasksTab } from './tasks.js';

/**
 * A tab is made once the allocation is known, and is given the newest each time that it is drawn.
 * @typedef {(live: import('../core/live.js').Live, allocation: any) => (allocation: any) => any} AllocationTab
 */

const LABELS = { '': 'Tasks', logs: 'Logs', files: 'Files' };
const TABS = new Map([['', tasksTab], ['logs', logsTab], ['files', filesTab]]);

function actions(allocation) {
  const { ID } = allocation;
  return isLive(allocation) && allocation.DesiredStatus === 'run' && [
    askingButton('Restart', { question: `Restart ${slotOf(allocation)}?`, effect: 'Its running tasks start again on the same node.', done: 'The tasks are restarting.' },
      () => post(v1`/client/allocation/${ID}/restart`, {})),
    askingButton('Stop', { question: `Stop ${slotOf(allocation)}?`, effect: 'It stops, and the scheduler places another if the job still needs one.', done: 'The allocation is stopping.', danger: true },
      () => post(v1`/allocation/${ID}/stop`, {})),
  ];
}

/** @param {import('../core/live.js').Live} live @returns {import('../main.js').Page} */
export function allocationPage(live, id) {
  const tab = TABS.has(place().query.get('tab')) ? place().query.get('tab') : '';
  const resource = live.read('allocation', () => get(v1`/allocation/${id}`));
  live.follow(() => ({ topic: [`Allocation:${id}`] }));
  let content;

  return {
    title: () => resource.value?.Name ?? shortId(id),
    view: () => {
      const it = resource.value;
      return [
        heading({
          title: it ? slotOf(it) : shortId(id),
          trail: [['Jobs', paths.jobs()], ...(it ? [[it.JobID, paths.job(it.JobID, it.Namespace)]] : [])],
          badges: it && allocationBadges(it),
          summary: it && [`${shortId(id)} · version ${it.JobVersion} · on `, nodeLink(it), ' · created ', when(it.CreateTime)],
          actions: it && actions(it),
        }),
        loaded(resource, () => [tabs(LABELS, tab, (other) => paths.allocation(id, { tab: other })), (content ??= TABS.get(tab)(live, it))(it)]),
      ];
    },
  };
}
