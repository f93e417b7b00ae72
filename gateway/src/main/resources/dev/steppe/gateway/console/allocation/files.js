// Browses an allocation's directory.

import { AsyncAction } from '../components/action.js';
import { card, notice, relativeTime } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { ClientPagination, table } from '../components/table.js';
import { get, request, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { bytes, compareText } from '../core/format.js';
import { may } from '../core/rights.js';
import { parameter, paths } from '../core/router.js';

/** @import { AllocationTab } from './page.js' */

const SHOWN_BYTES = 256 * 1024;

/** A download passes through the tab's memory, since only a script can send the token. */
const MAX_DOWNLOAD_BYTES = 256 * 1024 * 1024;

/**
 * @param {string} id
 * @param {string} path
 * @returns {Promise<{entries: Api.FileInfo[], info?: undefined} | {entries?: undefined, info: Api.FileInfo, text: string}>}
 */
async function open(id, path) {
  /** @type {Api.FileInfo} */
  const info = await get(v1`/client/fs/stat/${id}`, { path });
  if (info.IsDir) {
    /** @type {Api.FileInfo[]} */
    const entries = await get(v1`/client/fs/ls/${id}`, { path });
    return { entries: entries.sort((a, b) => Number(b.IsDir) - Number(a.IsDir) || compareText(a.Name, b.Name)) };
  }
  const response = await request(v1`/client/fs/readat/${id}`, { query: { path, offset: 0, limit: SHOWN_BYTES } });
  return { info, text: await response.text() };
}

/** @param {string} id @param {string} path @param {string} name @param {AbortSignal} signal */
async function download(id, path, name, signal) {
  const response = await request(v1`/client/fs/cat/${id}`, { query: { path }, signal });
  // Typed as bytes, so that the browser never shows a task's file as a page of this origin.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** @param {{info: Api.FileInfo, text: string}} file */
function contents({ info, text }) {
  if (!text || text.includes('\0')) {
    return emptyState(text ? 'This file is not text' : 'This file is empty', text && bytes(info.Size));
  }
  return [
    info.Size > SHOWN_BYTES && notice('info', `The first ${bytes(SHOWN_BYTES)} of ${bytes(info.Size)}.`),
    h('pre.listing', { tabindex: 0 }, text),
  ];
}

/** @type {AllocationTab} */
export function filesTab(live, { ID: id, Namespace }) {
  const segments = parameter('path').split('/').filter(Boolean);
  const path = `/${segments.join('/')}`;
  /** @param {string[]} parts @param {string} label @param {string | false} [classes] */
  const link = (parts, label, classes) => h('a', { class: classes, href: paths.allocation(id, { tab: 'files', path: parts.join('/') }) }, label);
  const pages = new ClientPagination('files');
  const saving = new AsyncAction();
  const resource = live.once(() => open(id, path));

  /** @param {Api.FileInfo[]} entries */
  const listing = (entries) => (entries.length
    ? pages.view(entries, (rows) => table([
      ['Name', (entry) => link([...segments, entry.Name], entry.IsDir ? `${entry.Name}/` : entry.Name, entry.IsDir && 'strong')],
      ['Mode', (entry) => h('code', entry.FileMode), 'wide'],
      ['Size', (entry) => !entry.IsDir && bytes(entry.Size), 'number'],
      ['Modified', (entry) => relativeTime(entry.ModTime), 'number'],
    ], rows))
    : emptyState('This directory is empty'));

  return () => {
    const info = resource.value?.info;
    return card({
      id: 'files',
      title: h('span.trail', link([], 'Files'), segments.map((name, at) => link(segments.slice(0, at + 1), name))),
      aside: [
        info && info.Size <= MAX_DOWNLOAD_BYTES && h('button', { disabled: saving.busy, onclick: () => saving.run(() => download(id, path, info.Name, live.signal)) }, 'Download'),
        h('button', { onclick: () => resource.refresh() }, 'Refresh'),
      ],
    }, saving.failure(), resource.error?.status === 403 && may('read-fs', Namespace)
      ? emptyState('No token can read this', resource.error.message)
      : resourceView(resource, (found) => (found.entries ? listing(found.entries) : contents(found))));
  };
}
