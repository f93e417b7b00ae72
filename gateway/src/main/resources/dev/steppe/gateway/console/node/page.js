// One node: its heading, and whichever of its tabs is open.

import { get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { millis, shortId } from '../core/format.js';
import { paths, place } from '../core/router.js';
import { askingButton } from '../parts/dialog.js';
import { heading, notice, tabs, when } from '../parts/layout.js';
import { loaded } from '../parts/states.js';
import { badge, nodeStatus } from '../parts/status.js';
import { attributesTab } from './attributes.js';
import { openDrainDialog } from './drain.js';
import { workTab } from './work.js';

/** @typedef {(live: import('../core/live.js').Live, id: string) => (node: any) => any} NodeTab */

const LABELS = { '': 'Allocations', attributes: 'Attributes' };

function actions(node) {
  if (node.Drain) {
    return askingButton('Cancel the drain', {
      question: `Stop draining ${node.Name}?`, effect: 'The node takes work again. What has moved stays moved.', done: 'The drain is cancelled.',
    }, () => post(v1`/node/${node.ID}/drain`, { DrainSpec: null, MarkEligible: true }));
  }
  const eligibility = node.SchedulingEligibility === 'eligible' ? 'ineligible' : 'eligible';
  return [
    askingButton(`Make ${eligibility}`, {
      question: `Make ${node.Name} ${eligibility}?`,
      effect: eligibility === 'eligible' ? 'The scheduler may place work on it again.' : 'It gets no new work. What it runs stays.',
      done: `The node is ${eligibility}.`,
    }, () => post(v1`/node/${node.ID}/eligibility`, { Eligibility: eligibility })),
    h('button.danger', { onclick: () => openDrainDialog(node) }, 'Drain'),
  ];
}

function drainNotice({ DrainStrategy: drain }) {
  const forced = drain?.ForceDeadline && millis(drain.ForceDeadline) > 0;
  return drain && notice('warn', 'This node is draining. ', forced ? ['Whatever is left is stopped ', when(drain.ForceDeadline), '.'] : 'It has no deadline.');
}

/** @param {import('../core/live.js').Live} live @returns {import('../main.js').Page} */
export function nodePage(live, id) {
  const tab = place().query.get('tab') === 'attributes' ? 'attributes' : '';
  const resource = live.read('node', () => get(v1`/node/${id}`));
  const content = (tab ? attributesTab : workTab)(live, id);
  // An allocation's events cannot be asked for by node.
  live.follow(() => ({ topic: tab ? [`Node:${id}`] : [`Node:${id}`, 'Allocation'] }));
  const title = () => resource.value?.Name ?? shortId(id);

  return {
    title,
    view: () => {
      const node = resource.value;
      return [
        heading({
          title: title(),
          trail: [['Nodes', paths.nodes()]],
          badges: node && badge(nodeStatus(node)),
          summary: node && [shortId(id), node.Datacenter, `pool ${node.NodePool}`, node.NodeClass && `class ${node.NodeClass}`, node.HTTPAddr].filter(Boolean).join(' · '),
          actions: node && actions(node),
        }),
        loaded(resource, () => [drainNotice(node), tabs(LABELS, tab, (other) => paths.node(id, { tab: other })), content(node)]),
      ];
    },
  };
}
