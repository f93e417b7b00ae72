// The whole region at a glance.

import { jobLink } from '../components/allocations.js';
import { DIMENSIONS, legend, meter, stackedBar } from '../components/bars.js';
import { card, heading } from '../components/layout.js';
import { placementFailures } from '../components/placement-failures.js';
import { resourceView } from '../components/states.js';
import { nodeStatus } from '../components/status.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, number, percent, sum } from '../core/format.js';
import { paths } from '../core/router.js';
import { noJobsYet } from '../jobs/page.js';
import { CONDITIONS } from '../jobs/table.js';
import { attentionPanel } from './attention.js';
import { controlPlane } from './control-plane.js';
import { nodeMap } from './node-map.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/** @param {string} label @param {string} figure @param {string | null} href @param {...Child} detail */
const tile = (label, figure, href, ...detail) => h(href ? 'a.tile' : 'div.tile', { href }, h('span.muted', label), h('strong', figure), detail);

/** @param {Api.Overview} overview */
function tiles({ Conditions, HiddenJobs, Nodes }) {
  /** @type {Segment[]} */
  const jobs = [...CONDITIONS.map((condition) => /** @type {Segment} */ ([condition, Conditions[condition] ?? 0])), ['hidden', HiddenJobs]];
  const byStatus = Object.groupBy(Nodes, nodeStatus);
  /** @type {Segment[]} */
  const nodes = ['ready', 'draining', 'ineligible', 'initializing', 'disconnected', 'down'].map((status) => [status, byStatus[status]?.length ?? 0]);
  const up = Nodes.filter((node) => node.Status === 'ready');
  return h('div.tiles',
    tile('Jobs', number(sum(jobs, ([, size]) => size)), paths.jobs(), stackedBar(jobs), legend(jobs)),
    tile('Nodes', number(Nodes.length), paths.nodes(), stackedBar(nodes), legend(nodes)),
    DIMENSIONS.map(([name, label, format]) => {
      const used = sum(up, (node) => node.Allocated[name]);
      const total = sum(up, (node) => node.Capacity[name]);
      return tile(`${label} allocated`, percent(used, total), null, meter(label, used, total), h('div.legend', `${format(used)} of ${format(total)}`));
    }));
}

/** @param {unknown[]} shown @param {number} total */
const more = (shown, total) => total > shown.length && h('p.muted', `And ${number(total - shown.length)} more.`);

/** @param {Api.Overview} overview */
function waiting({ Waiting, WaitingTotal }) {
  return card({ id: 'waiting', title: 'Waiting for room', tone: WaitingTotal > 0 && 'warn', aside: WaitingTotal > 0 && h('span.muted', count(WaitingTotal, 'job')) },
    Waiting.length
      ? h('ul.entries', Waiting.map((evaluation) => h('li', h('b', jobLink(evaluation)), placementFailures(evaluation.FailedTGAllocs))))
      : h('p.muted', 'Nothing is short of room.'),
    more(Waiting, WaitingTotal));
}

/** @param {Api.Overview} overview */
function rollouts({ Rollouts, RolloutsTotal }) {
  /** @param {Api.Deployment} deployment */
  const entry = (deployment) => {
    /** @param {'HealthyAllocs' | 'UnhealthyAllocs' | 'DesiredTotal'} name */
    const total = (name) => sum(Object.values(deployment.TaskGroups ?? {}), (group) => group[name]);
    return h('li',
      h('div.spread', h('b', jobLink(deployment)), h('span.muted.unbroken', `${number(total('HealthyAllocs'))} of ${number(total('DesiredTotal'))} healthy`)),
      stackedBar([['healthy', total('HealthyAllocs')], ['unhealthy', total('UnhealthyAllocs')]], total('DesiredTotal')),
      h('span.muted', deployment.StatusDescription));
  };
  return card({ id: 'rollouts', title: 'Rolling out' },
    Rollouts.length ? h('ul.entries', Rollouts.map(entry)) : h('p.muted', 'No rollout is under way.'),
    more(Rollouts, RolloutsTotal));
}

/** @param {Api.Overview} overview */
function gettingStarted({ Jobs, HiddenJobs }) {
  return Jobs.Running + Jobs.Pending + Jobs.Dead + HiddenJobs === 0 && h('div.card', noJobsYet());
}

/** @param {LiveData} live @returns {Page} */
export function overviewPage(live) {
  /** @type {Resource<Api.Overview>} */
  const overview = live.read('overview', () => get(v1`/steppe/overview`));
  const controlPlaneCard = controlPlane(live);
  const attention = attentionPanel(live);
  const map = nodeMap();
  live.follow(() => ({ topic: ['Job', 'Allocation', 'Evaluation', 'Deployment', 'Node'] }));
  return {
    title: () => 'Overview',
    view: () => [
      heading({ title: 'Overview' }),
      resourceView(overview, (cluster) => [
        attention(cluster),
        tiles(cluster),
        h('div.columns',
          h('div.stacked', gettingStarted(cluster), map(cluster.Nodes)),
          h('div.stacked.urgent', waiting(cluster), rollouts(cluster), controlPlaneCard())),
      ]),
    ],
  };
}
