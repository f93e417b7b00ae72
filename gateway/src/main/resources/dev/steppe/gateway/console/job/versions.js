// A job's history, and the way back.

import { get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { askingButton } from '../parts/dialog.js';
import { diffView } from '../parts/diff.js';
import { card, when } from '../parts/layout.js';
import { loaded } from '../parts/states.js';
import { badge } from '../parts/status.js';

/** The revert is refused if the job has had another version since the button was pressed. */
export function revertButton(job, version) {
  return askingButton(`Revert to version ${version}`, {
    question: `Revert ${job.ID} to version ${version}?`,
    effect: `Version ${version} is submitted again, with its counts, and takes the place of version ${job.Version}.`,
    done: `Reverting to version ${version}.`,
  }, () => post(v1`/job/${job.ID}/revert`, { JobID: job.ID, JobVersion: version, EnforcePriorVersion: job.Version }, { namespace: job.Namespace }));
}

/** @type {import('./page.js').JobTab} */
export function versionsTab(live, { id, namespace }) {
  const history = live.read('history with diffs', () => get(v1`/job/${id}/versions`, { namespace, diffs: true }));
  return () => loaded(history, ({ Versions, Diffs }) => Versions.map((version, at) => {
    const older = Versions[at + 1];
    return card({
      id: `version-${version.Version}`,
      title: [`Version ${version.Version}`, at === 0 && badge('current'), version.Stable && badge('stable'), version.Stop && badge('stopped')],
      aside: [h('span.muted', when(version.SubmitTime)), at > 0 && revertButton(Versions[0], version.Version)],
    },
    older && older.Version !== version.Version - 1 && h('p.muted', `Compared with version ${older.Version}. Those between are no longer kept.`),
    older ? diffView(Diffs[at]) : h('p.muted', version.Version === 0 ? 'The first version.' : 'The oldest version that is kept.'));
  }));
}
