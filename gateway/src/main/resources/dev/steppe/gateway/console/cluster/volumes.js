// Volumes of every kind, and who holds each.

import { card, definitionList, heading } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { searchableTable, table } from '../components/table.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, count, hasItems, shortId } from '../core/format.js';
import { parameter, paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

/** @param {Api.VolumeListItem} volume */
const stateOf = (volume) => (!volume.Schedulable ? badge('unavailable', 'bad') : volume.CurrentReaders + volume.CurrentWriters ? badge('in use', 'good') : badge('free'));

/** @param {string} id */
const nodeById = (id) => id && h('a', { href: paths.node(id) }, shortId(id));

/** @param {Api.Volume} volume */
function claims({ Claims }) {
  return hasItems(Claims) ? table([
    ['Allocation', (it) => h('a.strong', { href: paths.allocation(it.AllocationID) }, shortId(it.AllocationID))],
    ['Node', (it) => nodeById(it.NodeID)],
    ['Access', (it) => (it.Writes ? 'writes' : 'reads')],
    ['State', (it) => [badge(it.Phase, it.Problem ? 'bad' : 'quiet'), it.Problem && h('div', it.Problem)]],
  ], Claims, (it) => it.AllocationID) : emptyState('Nothing claims it');
}

/** @param {LiveData} live @param {string} id @returns {Page} */
function volumePage(live, id) {
  /** @type {Resource<Api.Volume>} */
  const volume = live.read(`volume ${location.search}`, () => get(v1`/volume/csi/${id}`, { namespace: parameter('namespace') }));
  return {
    title: () => volume.value?.Name || id,
    view: () => [
      heading({ title: volume.value?.Name || id, trail: [['Volumes', paths.volumes()]], badges: volume.value && stateOf(volume.value) }),
      resourceView(volume, (it) => h('div.columns',
        card({ id: 'claims', title: 'Claims' }, claims(it)),
        card({ id: 'details', title: 'Details' }, definitionList([
          ['ID', h('code', it.ID)],
          ['Namespace', it.Namespace],
          ['Type', it.Type],
          ['Access', it.RequestedCapabilities?.map(({ AccessMode }) => AccessMode).join(', ')],
          ['Capacity', it.Capacity > 0 && bytes(it.Capacity)],
          ['Plug-in', it.PluginID && `${it.PluginID}, healthy on ${it.NodesHealthy} of ${count(it.NodesExpected, 'node')}`],
          ['External ID', it.ExternalID],
          ['Source', it.Source],
          ['Node', nodeById(it.NodeID)],
          ['Path', it.HostPath],
        ])))),
    ],
  };
}

/** @param {LiveData} live @returns {Page} */
export function volumesPage(live) {
  if (parameter('id')) {
    return volumePage(live, parameter('id'));
  }
  /** @type {Resource<Api.VolumeListItem[]>} */
  const volumes = live.read('volumes', () => get(v1`/volumes`, { namespace: '*' }));
  const list = searchableTable({
    id: 'volumes',
    label: 'Filter by name, ID or plug-in',
    textOf: (/** @type {Api.VolumeListItem} */ it) => [it.Name, it.ID, it.Namespace, it.PluginID].join(' '),
    none: emptyState('No volumes', ['Make one with ', h('code', 'steppe volume create'), '.']),
    columns: () => [
      ['Volume', (it) => h('a.strong', { href: paths.volumes({ id: it.ID, namespace: it.Namespace }) }, it.Name || it.ID)],
      ['State', stateOf],
      ['Type', (it) => [it.Type, it.PluginID && ` (${it.PluginID})`], 'wide'],
      ['Namespace', (it) => it.Namespace, 'wide'],
      ['Writers', (it) => it.CurrentWriters, 'wide number'],
      ['Readers', (it) => it.CurrentReaders, 'wide number'],
    ],
  });
  return { title: () => 'Volumes', view: () => [heading({ title: 'Volumes' }), list(volumes)] };
}
