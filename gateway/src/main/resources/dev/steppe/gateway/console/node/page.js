// One node: its heading, and whichever of its tabs is open.

import { confirmButton } from '../components/dialog.js';
import { chosenTab, heading, notice, relativeTime } from '../components/layout.js';
import { readById } from '../components/short-id.js';
import { resourceView } from '../components/states.js';
import { badge, nodeStatus } from '../components/status.js';
import { post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { millis, shortId } from '../core/format.js';
import { may } from '../core/rights.js';
import { paths } from '../core/router.js';
import { allocationsTab } from './allocations.js';
import { attributesTab } from './attributes.js';
import { openDrainDialog } from './drain.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/** @typedef {(live: LiveData, id: string) => (node: Api.Node) => Child} NodeTab */

/** @type {[string, string, NodeTab][]} */
const TABS = [['', 'Allocations', allocationsTab], ['attributes', 'Attributes', attributesTab]];

/** @param {LiveData} live @param {Api.Node} node */
function actions(live, node) {
  if (node.Drain) {
    return [h('button', { key: 'deadline', onclick: () => openDrainDialog(live, node) }, 'Change the deadline'), confirmButton('Cancel the drain', {
      question: `Stop draining ${node.Name}?`, effect: 'The node takes work again. What has moved stays moved.', done: 'The drain is cancelled.',
    }, () => post(v1`/node/${node.ID}/drain`, { DrainSpec: null, MarkEligible: true }))];
  }
  const eligibility = node.SchedulingEligibility === 'eligible' ? 'ineligible' : 'eligible';
  return [
    confirmButton(`Make ${eligibility}`, {
      question: `Make ${node.Name} ${eligibility}?`,
      effect: eligibility === 'eligible' ? 'The scheduler may place work on it again.' : 'It gets no new work. What it runs stays.',
      done: `The node is ${eligibility}.`,
    }, () => post(v1`/node/${node.ID}/eligibility`, { Eligibility: eligibility })),
    h('button.danger', { onclick: () => openDrainDialog(live, node) }, 'Drain'),
  ];
}

/** @param {Api.Node} node */
function drainNotice({ DrainStrategy: drain }) {
  const deadline = drain?.ForceDeadline;
  return drain && notice('warn', 'This node is draining. ', deadline && millis(deadline) > 0 ? ['Whatever is left is stopped ', relativeTime(deadline), '.'] : 'It has no deadline.');
}

/** @param {LiveData} live @param {string} id @returns {Page} */
export function nodePage(live, id) {
  const tab = chosenTab(TABS, (other) => paths.node(id, { tab: other }));
  /** @type {Resource<Api.Node | undefined>} */
  const resource = live.read('node', () => readById('node', id, live.signal));
  const content = tab.create(live, id);
  // An allocation's events cannot be asked for by node.
  live.follow(() => ({ topic: tab.name ? [`Node:${id}`] : [`Node:${id}`, 'Allocation'] }));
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
          actions: node && may('node:write') && actions(live, node),
        }),
        resourceView(resource, (value) => value && [drainNotice(value), tab.bar(), content(value)]),
      ];
    },
  };
}
