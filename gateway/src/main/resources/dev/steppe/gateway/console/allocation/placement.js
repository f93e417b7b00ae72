// Why an allocation is on its node.

import { card } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/**
 * An explanation runs the scheduler, so it is requested only once.
 * @param {LiveData} live
 * @param {Api.Allocation} allocation
 * @returns {() => Child}
 */
export function placementPanel(live, { ID, JobID, Namespace }) {
  /** @type {Resource<Api.Explanation>} */
  const explanation = live.once(() => get(v1`/steppe/job/${JobID}/explain`, { namespace: Namespace, alloc: ID }));
  return () => explanation.error?.status !== 404 && card({ id: 'placement', title: 'Why this node' }, resourceView(explanation, ({ Placements }) =>
    h('ul', (Placements?.[0]?.Reasons ?? ['Nothing is known of its placement.']).map((reason) => h('li', reason)))));
}
