// A job's evaluations, newest first.

import { relativeTime } from '../components/layout.js';
import { placementFailures } from '../components/placement-failures.js';
import { emptyState, resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { ClientPagination, table } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';

/** @import { JobTab } from './page.js' */

/** @type {Column<Api.Evaluation>[]} */
const COLUMNS = [
  ['ID', (it) => h('code', shortId(it.ID)), 'wide'],
  ['Triggered by', (it) => it.TriggeredBy],
  ['Status', (it) => badge(it.Status)],
  ['Outcome', (it) => [it.StatusDescription && h('span.muted', it.StatusDescription), placementFailures(it.FailedTGAllocs)]],
  ['Created', (it) => relativeTime(it.CreateTime), 'wide number'],
];

/** @type {JobTab} */
export function evaluationsTab(live, { id, namespace }) {
  const evaluations = live.read('evaluations', async () => {
    /** @type {Api.Evaluation[]} */
    const all = await get(v1`/job/${id}/evaluations`, { namespace });
    return all.sort((a, b) => b.CreateIndex - a.CreateIndex);
  });
  const pages = new ClientPagination('evaluations');
  return () => h('div.card', { id: 'evaluations' }, resourceView(evaluations, (all) => (all.length
    ? pages.view(all, (rows) => table(COLUMNS, rows, (it) => it.ID))
    : emptyState('No evaluations', 'Those that have ended are collected after an hour.'))));
}
