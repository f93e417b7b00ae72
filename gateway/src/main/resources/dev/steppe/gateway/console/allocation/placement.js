// Why an allocation is on its node.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { card } from '../parts/layout.js';
import { loaded } from '../parts/states.js';

/** It is asked once, since an explanation runs the scheduler. @returns {() => any} the card */
export function placementPanel({ ID, JobID, Namespace }) {
  const explanation = new Resource(() => get(v1`/steppe/job/${JobID}/explain`, { namespace: Namespace, alloc: ID }));
  explanation.refresh();
  return () => explanation.error?.status !== 404 && card({ id: 'placement', title: 'Why this node' }, loaded(explanation, ({ Placements }) =>
    h('ul', (Placements?.[0]?.Reasons ?? ['Nothing is known of its placement.']).map((reason) => h('li', reason)))));
}
