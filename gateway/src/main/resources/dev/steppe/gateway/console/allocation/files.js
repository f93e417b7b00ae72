// Browses an allocation's directory.

import { get, request, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { byText, bytes } from '../core/format.js';
import { Resource } from '../core/resource.js';
import { paths, place } from '../core/router.js';
import { Action } from '../parts/action.js';
import { card, notice, when } from '../parts/layout.js';
import { empty, loaded } from '../parts/states.js';
import { LocalPages, table } from '../parts/table.js';

const SHOWN_BYTES = 256 * 1024;

/** A download passes through the tab's memory, since only a script can send the token. */
const MOST_DOWNLOADED_BYTES = 256 * 1024 * 1024;

async function open(id, path) {
  const info = await get(v1`/client/fs/stat/${id}`, { path });
  if (info.IsDir) {
    const entries = await get(v1`/client/fs/ls/${id}`, { path });
    return { entries: entries.sort((a, b) => b.IsDir - a.IsDir || byText(a.Name, b.Name)) };
  }
  const response = await request(v1`/client/fs/readat/${id}`, { query: { path, offset: 0, limit: SHOWN_BYTES } });
  return { info, text: await response.text() };
}

async function download(id, path, name, signal) {
  const response = await request(v1`/client/fs/cat/${id}`, { query: { path }, signal });
  // Typed as bytes, so that the browser never shows a task's file as a page of this origin.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function contents({ info, text }) {
  if (!text || text.includes('\0')) {
    return empty(text ? 'This file is not text' : 'This file is empty', text && bytes(info.Size));
  }
  return [
    info.Size > SHOWN_BYTES && notice('info', `The first ${bytes(SHOWN_BYTES)} of ${bytes(info.Size)}.`),
    h('pre.listing', { tabindex: 0 }, text),
  ];
}

/** @type {import('./page.js').AllocationTab} */
export function filesTab(live, { ID: id }) {
  const segments = (place().query.get('path') ?? '').split('/').filter(Boolean);
  const path = `/${segments.join('/')}`;
  const link = (parts, label, classes) => h('a', { class: classes, href: paths.allocation(id, { tab: 'files', path: parts.join('/') }) }, label);
  const pages = new LocalPages();
  const saving = new Action();
  const resource = new Resource(() => open(id, path));
  resource.refresh();

  const listing = (entries) => (entries.length
    ? pages.view(entries, (rows) => table([
      ['Name', (entry) => link([...segments, entry.Name], entry.IsDir ? `${entry.Name}/` : entry.Name, entry.IsDir && 'strong')],
      ['Mode', (entry) => h('code', entry.FileMode), 'wide'],
      ['Size', (entry) => !entry.IsDir && bytes(entry.Size), 'number'],
      ['Modified', (entry) => when(entry.ModTime), 'number'],
    ], rows))
    : empty('This directory is empty'));

  return () => {
    const info = resource.value?.info;
    return card({
      id: 'files',
      title: h('span.trail', link([], 'Files'), segments.map((name, at) => link(segments.slice(0, at + 1), name))),
      aside: [
        info?.Size <= MOST_DOWNLOADED_BYTES && h('button', { disabled: saving.busy, onclick: () => saving.run(() => download(id, path, info.Name, live.signal)) }, 'Download'),
        h('button', { onclick: () => resource.refresh() }, 'Refresh'),
      ],
    }, saving.failure(), loaded(resource, (found) => (found.entries ? listing(found.entries) : contents(found))));
  };
}
