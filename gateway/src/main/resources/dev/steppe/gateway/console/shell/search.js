// Finds a job, node or allocation from anywhere.

import { post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { go, paths } from '../core/router.js';
import { openDialog } from '../parts/dialog.js';
import { loaded } from '../parts/states.js';

const SHORTEST = 2;
const MOST_OF_A_KIND = 6;

/** A token may be allowed some kinds and not others. */
function matches(path, body) {
  return post(path, body, { namespace: '*' }).then(
    (found) => (found.Matches?.[body.Context] ?? []).slice(0, MOST_OF_A_KIND),
    (error) => (error.status === 403 ? [] : Promise.reject(error)),
  );
}

async function find(text) {
  if (text.length < SHORTEST) {
    return [];
  }
  const byName = (Context) => matches(v1`/search/fuzzy`, { Text: text, Context });
  const byId = (Context) => (/^[0-9a-f-]{4,36}$/.test(text) ? matches(v1`/search`, { Prefix: text, Context }) : []);
  const [jobs, nodes, nodeIds, allocationIds] = await Promise.all([byName('jobs'), byName('nodes'), byId('nodes'), byId('allocs')]);
  return [
    ...jobs.map(({ ID, Scope: [namespace, id] }) => ({ label: ID, kind: `job in ${namespace}`, href: paths.job(id, namespace) })),
    ...nodes.map(({ ID, Scope: [id] }) => ({ label: ID, kind: 'node', href: paths.node(id) })),
    ...nodeIds.map((id) => ({ label: id, kind: 'node', href: paths.node(id) })),
    ...allocationIds.map((id) => ({ label: id, kind: 'allocation', href: paths.allocation(id) })),
  ];
}

export function openSearch() {
  let text = '';
  let selected = 0;
  let typing;
  const results = new Resource(async () => ({ text, found: await find(text.trim()) }));
  results.value = { text, found: [] };

  const oninput = (event) => {
    text = event.target.value;
    selected = 0;
    clearTimeout(typing);
    typing = setTimeout(() => results.refresh(), 120);
  };
  const onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      selected = Math.max(0, Math.min((results.value?.found.length ?? 0) - 1, selected + step));
    } else if (event.key === 'Enter') {
      if (results.value?.text !== text) {
        clearTimeout(typing);
        await results.refresh();
      }
      const href = results.value?.found[selected]?.href;
      if (href) {
        go(href);
      }
    }
  };
  const list = ({ text: asked, found }) => [
    h('div.results', { id: 'results', role: 'listbox', 'aria-label': 'Results' }, found.map(({ label, kind, href }, at) =>
      h('a.spread', { id: `result-${at}`, href, role: 'option', tabindex: -1, 'aria-selected': String(at === selected) }, label, h('span.muted', kind)))),
    !found.length && h('p.muted', asked.trim().length < SHORTEST ? 'Type part of a name, or the start of an ID.' : 'Nothing matches.'),
  ];

  openDialog('Search', () => h('div.stacked',
    h('input', {
      role: 'combobox', 'aria-label': 'Search', 'aria-controls': 'results', 'aria-expanded': 'true', 'aria-activedescendant': `result-${selected}`,
      placeholder: 'A job, node or allocation', autofocus: true, maxlength: 256, value: text, oninput, onkeydown,
    }),
    loaded(results, list)));
}
