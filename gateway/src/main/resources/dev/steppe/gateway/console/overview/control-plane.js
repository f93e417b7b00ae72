// The regions, and the schedulers of this one.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { paths } from '../core/router.js';
import { card } from '../parts/layout.js';
import { loaded } from '../parts/states.js';
import { badge } from '../parts/status.js';

/** @param {import('../core/live.js').Live} live @returns {() => any} the card */
export function controlPlane(live) {
  const plane = live.read('control plane', async () => {
    const [regions, peers, members] = await Promise.all([get(v1`/regions`), get(v1`/status/peers`), get(v1`/agent/members`)]);
    return { regions, peers, here: members.ServerRegion };
  });
  return () => card({ id: 'control-plane', title: 'Regions and schedulers' }, loaded(plane, ({ regions, peers, here }) =>
    h('ul.entries', regions.map((region) => (region === here
      ? h('li',
        h('div.spread', h('b', region), regions.length > 1 && badge('current')),
        peers.map((address) => h('div.spread', h('code', address), badge(address === live.leader ? 'leader' : 'follower'))))
      : h('li', h('a.strong', { href: paths.overview({ region }) }, region)))))));
}
