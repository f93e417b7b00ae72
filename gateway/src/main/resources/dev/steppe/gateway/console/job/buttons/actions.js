// The commands that a job file offers with `action` blocks.

import { AsyncAction } from '../../components/action.js';
import { card } from '../../components/layout.js';
import { table } from '../../components/table.js';
import { allOf, ApiError, equals, get, v1 } from '../../core/api.js';
import { h } from '../../core/dom.js';
import { may } from '../../core/rights.js';
import { navigate, paths } from '../../core/router.js';

/** @param {Api.Job} job @param {string} group @param {string} task @param {string} action */
async function openInTerminal({ ID, Namespace: namespace }, group, task, action) {
  const filter = allOf(equals('TaskGroup', group), equals('ClientStatus', 'running'), equals('DesiredStatus', 'run'));
  /** @type {Api.AllocationListItem[]} */
  const [newest] = await get(v1`/job/${ID}/allocations`, { namespace, filter, reverse: true, per_page: 1 });
  if (!newest) {
    throw new ApiError(404, `No allocation of the group ${group} is running.`);
  }
  navigate(paths.allocation(newest.ID, { tab: 'terminal', task, action }));
}

/** @returns {(job: Api.Job) => Child} */
export function actionsPanel() {
  const opening = new AsyncAction();
  return (job) => {
    const all = job.TaskGroups.flatMap((group) => group.Tasks.flatMap((task) => (task.Actions ?? []).map((action) => ({ ...action, group: group.Name, task: task.Name }))));
    return all.length > 0 && card({ id: 'actions', title: 'Actions' }, opening.failure(), table([
      ['Action', ({ Name }) => h('b', Name)],
      ['In', ({ group, task }) => `${group}/${task}`, 'wide'],
      ['Command', ({ Command, Args }) => h('code', [Command, ...(Args ?? [])].join(' '))],
      may('alloc-exec', job.Namespace) && ['', ({ Name, group, task }) =>
        h('button', { 'aria-label': `Open ${Name} in a terminal`, onclick: () => opening.run(() => openInTerminal(job, group, task, Name)) }, 'Open'), 'number'],
    ], all));
  };
}
