// Each time that the scheduler looked at a job, and why.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';
import { when } from '../parts/layout.js';
import { shortfall } from '../parts/shortfall.js';
import { empty, loaded } from '../parts/states.js';
import { badge } from '../parts/status.js';
import { LocalPages, table } from '../parts/table.js';

const COLUMNS = [
  ['ID', (it) => h('code', shortId(it.ID)), 'wide'],
  ['Triggered by', (it) => it.TriggeredBy],
  ['Status', (it) => badge(it.Status)],
  ['Outcome', (it) => [it.StatusDescription && h('span.muted', it.StatusDescription), shortfall(it.FailedTGAllocs)]],
  ['Created', (it) => when(it.CreateTime), 'wide number'],
];

/** @type {import('./page.js').JobTab} */
export function evaluationsTab(live, { id, namespace }) {
  const evaluations = live.read('evaluations', async () =>
    (await get(v1`/job/${id}/evaluations`, { namespace })).sort((a, b) => b.CreateIndex - a.CreateIndex));
  const pages = new LocalPages();
  return () => h('div.card', { id: 'evaluations' }, loaded(evaluations, (all) => (all.length
    ? pages.view(all, (rows) => table(COLUMNS, rows, (it) => it.ID))
    : empty('No evaluations', 'Those that have ended are collected after an hour.'))));
}
