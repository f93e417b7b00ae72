// The region's servers, and what `steppe doctor` finds.

import { card, heading } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { controlPlane } from '../overview/control-plane.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const SEVERITIES = ['problem', 'warning', 'ok'];

/** @param {Api.Diagnosis} diagnosis */
function findings({ Findings }) {
  return h('ul.entries', Findings.toSorted((a, b) => SEVERITIES.indexOf(a.Severity) - SEVERITIES.indexOf(b.Severity)).map(({ Check, Severity, Summary, Fix }) =>
    h('li', h('div.row', badge(Severity), h('b', Check), Summary), Fix && h('span.muted', Fix))));
}

/** @param {LiveData} live @returns {Page} */
export function serversPage(live) {
  const servers = controlPlane(live);
  /**
   * The doctor calls every machine, so it is asked only once.
   * @type {Resource<Api.Diagnosis>}
   */
  const diagnosis = live.once(() => get(v1`/steppe/doctor`));
  return {
    title: () => 'Servers',
    view: () => [
      heading({ title: 'Servers' }),
      h('div.columns',
        card({ id: 'doctor', title: 'What the doctor finds', aside: diagnosis.value && h('button', { onclick: () => diagnosis.reset() }, 'Check again') }, resourceView(diagnosis, findings)),
        h('div.stacked.urgent', servers())),
    ],
  };
}
