// The whole region at a glance.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, number, percent, sum } from '../core/format.js';
import { paths } from '../core/router.js';
import { jobLink } from '../parts/allocations.js';
import { DIMENSIONS, legend, meter, stack } from '../parts/bars.js';
import { card, heading } from '../parts/layout.js';
import { shortfall } from '../parts/shortfall.js';
import { empty, loaded } from '../parts/states.js';
import { nodeStatus } from '../parts/status.js';
import { controlPlane } from './control-plane.js';
import { nodeMap } from './node-map.js';

const tile = (label, figure, href, ...detail) => h(href ? 'a.tile' : 'div.tile', { href }, h('span.muted', label), h('strong', figure), detail);

function tiles({ Jobs, Nodes }) {
  const jobs = [['running', Jobs.Running], ['pending', Jobs.Pending], ['dead', Jobs.Dead]];
  const byStatus = Object.groupBy(Nodes, nodeStatus);
  const nodes = ['ready', 'draining', 'ineligible', 'initializing', 'disconnected', 'down'].map((status) => [status, byStatus[status]?.length ?? 0]);
  const up = Nodes.filter((node) => node.Status === 'ready');
  return h('div.tiles',
    tile('Jobs', number(sum(jobs, ([, size]) => size)), paths.jobs(), stack(jobs), legend(jobs)),
    tile('Nodes', number(Nodes.length), paths.nodes(), stack(nodes), legend(nodes)),
    DIMENSIONS.map(([name, label, print]) => {
      const used = sum(up, (node) => node.Allocated[name]);
      const total = sum(up, (node) => node.Capacity[name]);
      return tile(`${label} allocated`, percent(used, total), null, meter(label, used, total), h('div.legend', `${print(used)} of ${print(total)}`));
    }));
}

const more = (shown, total) => total > shown.length && h('p.muted', `And ${number(total - shown.length)} more.`);

function waiting({ Waiting, WaitingTotal }) {
  return card({ id: 'waiting', title: 'Waiting for room', tone: WaitingTotal > 0 && 'warn', aside: WaitingTotal > 0 && h('span.muted', count(WaitingTotal, 'job')) },
    Waiting.length
      ? h('ul.entries', Waiting.map((evaluation) => h('li', h('b', jobLink(evaluation)), shortfall(evaluation.FailedTGAllocs))))
      : h('p.muted', 'Nothing is short of room.'),
    more(Waiting, WaitingTotal));
}

function rollouts({ Rollouts, RolloutsTotal }) {
  const entry = (deployment) => {
    const total = (name) => sum(Object.values(deployment.TaskGroups ?? {}), (group) => group[name]);
    return h('li',
      h('div.spread', h('b', jobLink(deployment)), h('span.muted', `${number(total('HealthyAllocs'))} of ${number(total('DesiredTotal'))} healthy`)),
      stack([['healthy', total('HealthyAllocs')], ['unhealthy', total('UnhealthyAllocs')]], total('DesiredTotal')),
      h('span.muted', deployment.StatusDescription));
  };
  return card({ id: 'rollouts', title: 'Rolling out' },
    Rollouts.length ? h('ul.entries', Rollouts.map(entry)) : h('p.muted', 'No rollout is under way.'),
    more(Rollouts, RolloutsTotal));
}

function firstSteps({ Jobs }) {
  const submit = h('a.button.primary', { href: paths.submit() }, 'Submit a job');
  return Jobs.Running + Jobs.Pending + Jobs.Dead === 0 && h('div.card', empty('No jobs yet', 'Paste a job file, see its plan, and run it.', submit));
}

/** @param {import('../core/live.js').Live} live @returns {import('../main.js').Page} */
export function overviewPage(live) {
  const overview = live.read('overview', () => get(v1`/steppe/overview`));
  const controlPlaneCard = controlPlane(live);
  const map = nodeMap();
  live.follow(() => ({ topic: ['Job', 'Allocation', 'Evaluation', 'Deployment', 'Node'] }));
  return {
    title: () => 'Overview',
    view: () => [
      heading({ title: 'Overview' }),
      loaded(overview, (cluster) => [
        tiles(cluster),
        h('div.columns',
          h('div.stacked', firstSteps(cluster), map(cluster.Nodes)),
          h('div.stacked.urgent', waiting(cluster), rollouts(cluster), controlPlaneCard())),
      ]),
    ],
  };
}
