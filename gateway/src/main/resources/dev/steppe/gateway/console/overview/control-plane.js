// The regions, and the schedulers of this one.

import { card } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */

/**
 * Nobody's role is known while the cluster does not answer, or has no leader.
 * @param {LiveData} live
 * @param {string} address
 */
export const roleBadge = (live, address) => badge(!live.leader ? 'unknown' : address === live.leader ? 'leader' : 'follower');

/** @param {LiveData} live @returns {() => Child} */
export function controlPlane(live) {
  const plane = live.read('control plane', async () => {
    /** @type {[string[], string[], {ServerRegion: string}]} */
    const [regions, peers, members] = await Promise.all([get(v1`/regions`), get(v1`/status/peers`), get(v1`/agent/members`)]);
    return { regions, peers, here: members.ServerRegion };
  });
  return () => card({ id: 'control-plane', title: 'Regions and schedulers' }, resourceView(plane, ({ regions, peers, here }) =>
    h('ul.entries', regions.map((region) => (region === here
      ? h('li',
        h('div.spread', h('b', region), regions.length > 1 && badge('current')),
        peers.map((address) => h('div.spread', h('code', address), roleBadge(live, address))))
      : h('li', h('a.strong', { href: paths.overview({ region }) }, region)))))));
}
