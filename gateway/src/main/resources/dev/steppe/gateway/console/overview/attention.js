// What is wrong in the region, the worst first.

import { card } from '../components/layout.js';
import { badge } from '../components/status.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { count } from '../core/format.js';
import { paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const NODES_NAMED = 5;

/** @param {Api.JobHealth} job */
function jobEntry({ ID, Namespace, Condition, Problems }) {
  const [first, ...others] = Problems;
  return h('li', { key: `${Namespace}/${ID}` },
    h('div.row', badge(Condition), h('a.strong', { href: paths.job(ID, Namespace) }, ID), Namespace !== 'default' && h('span.muted', `in ${Namespace}`)),
    first && h('span', first.Group && `${first.Group}: `, first.Text, others.length > 0 && h('span.muted', ` (and ${count(others.length, 'more problem')})`)));
}

/** @param {Api.OverviewNode[]} nodes */
function nodesEntry(nodes) {
  return h('li', h('div.row', badge('down'), h('b', `${count(nodes.length, 'node')} out of touch`),
    nodes.slice(0, NODES_NAMED).map((node) => h('a', { href: paths.node(node.ID) }, node.Name))));
}

/** @param {Api.Finding} finding */
const redundancyEntry = ({ Summary, Fix }) => h('li', h('div.row', badge('problem'), h('a.strong', { href: paths.servers() }, 'Redundancy is lost'), Summary), h('span.muted', Fix));

/** @param {LiveData} live @returns {(overview: Api.Overview) => Child} */
export function attentionPanel(live) {
  /** @type {Resource<Api.Diagnosis>} */
  const redundancy = live.poll(() => get(v1`/steppe/redundancy`));
  return ({ Attention, AttentionTotal, HiddenJobs, Nodes }) => {
    const silent = Nodes.filter(({ Status }) => Status === 'down' || Status === 'disconnected');
    const entries = [
      ...(redundancy.value?.Findings ?? []).filter(({ Severity }) => Severity === 'problem').map(redundancyEntry),
      ...(silent.length ? [nodesEntry(silent)] : []),
      ...Attention.map(jobEntry),
    ];
    return card({ id: 'attention', title: entries.length ? 'Needs attention' : 'Nothing needs attention', tone: entries.length > 0 && 'bad' },
      entries.length > 0 && h('ul.entries', entries),
      AttentionTotal > Attention.length && h('p.muted', `And ${count(AttentionTotal - Attention.length, 'more job')}. Filter the `, h('a', { href: paths.jobs() }, 'list of jobs'), ' by health.'),
      HiddenJobs > 0 && h('p.muted', `This leaves out ${count(HiddenJobs, 'job')} that your token may not read.`));
  };
}
