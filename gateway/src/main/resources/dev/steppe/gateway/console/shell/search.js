// Finds a job, node or allocation from anywhere.

import { openDialog } from '../components/dialog.js';
import { errorState, resourceView } from '../components/states.js';
import { asFailure, get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { hasItems } from '../core/format.js';
import { Resource } from '../core/resource.js';
import { navigate, paths } from '../core/router.js';

const MIN_QUERY_LENGTH = 2;
const MAX_PER_CONTEXT = 6;
const JOBS_RANKED = 50;

/** @typedef {{label: string, kind: string, href: string}} SearchResult */

/**
 * @template T
 * @param {string} path
 * @param {{Context: string, Text?: string, Prefix?: string}} body
 * @returns {Promise<T[]>}
 */
async function matches(path, body) {
  /** @type {Api.SearchResults<T>} */
  const found = await post(path, body, { namespace: '*' });
  return (found.Matches?.[body.Context] ?? []).slice(0, MAX_PER_CONTEXT);
}

/** @param {string} text @returns {Promise<SearchResult[]>} */
async function find(text) {
  if (text.length < MIN_QUERY_LENGTH) {
    return [];
  }
  // In a long list, the job of just this ID may come after many that only contain it.
  const jobs = Promise.all([{ prefix: text }, { search: text }].map((query) =>
    /** @type {Promise<Api.JobHealth[]>} */ (get(v1`/steppe/jobs`, { namespace: '*', ...query, per_page: JOBS_RANKED }))))
    .then((pages) => [...new Map(pages.flat().map((job) => [`${job.Namespace}/${job.ID}`, job])).values()]);
  /** @type {Promise<Api.FuzzyMatch[]>} */
  const nodes = matches(v1`/search/fuzzy`, { Text: text, Context: 'nodes' });
  /** @param {string} Context @param {'node' | 'allocation'} kind @returns {Promise<SearchResult[]>} */
  const byId = async (Context, kind) => (await matches(v1`/search`, { Prefix: text.toLowerCase(), Context })).map((id) => ({ label: id, kind, href: paths[kind](id) }));
  const outcomes = await Promise.allSettled([
    jobs.then((found) => found.sort((a, b) => a.ID.length - b.ID.length).slice(0, MAX_PER_CONTEXT)
      .map(({ ID, Name, Namespace }) => ({ label: Name === ID ? ID : `${ID} (${Name})`, kind: `job in ${Namespace}`, href: paths.job(ID, Namespace) }))),
    nodes.then((found) => found.map(({ ID, Scope: [id] }) => ({ label: ID, kind: 'node', href: paths.node(id) }))),
    ...(/^[0-9a-f-]{4,36}$/i.test(text) ? [byId('nodes', 'node'), byId('allocs', 'allocation')] : []),
  ]);
  // A token may be allowed to search for some things and not for others.
  const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [asFailure(outcome.reason)] : []));
  const failure = failures.find(({ status }) => status !== 403 || failures.length === outcomes.length);
  if (failure) {
    throw failure;
  }
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
}

export function openSearch() {
  let text = '';
  let selected = 0;
  /** @type {number | undefined} */
  let debounce;
  const results = new Resource(async () => ({ text, found: await find(text.trim()) }));
  results.value = { text, found: [] };

  /** @param {FieldEvent} event */
  const oninput = (event) => {
    text = event.target.value;
    selected = 0;
    clearTimeout(debounce);
    debounce = setTimeout(() => results.refresh(), 120);
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      selected = Math.max(0, Math.min((results.value?.found.length ?? 0) - 1, selected + step));
    } else if (event.key === 'Enter') {
      if (results.error || results.value?.text !== text) {
        clearTimeout(debounce);
        await results.refresh();
      }
      const href = !results.error && results.value?.text === text && results.value.found[selected]?.href;
      if (href) {
        navigate(href);
      }
    }
  };
  /** @param {{text: string, found: SearchResult[]}} results */
  const list = ({ text: asked, found }) => [
    h('div.results', { id: 'results', role: 'listbox', 'aria-label': 'Results' }, found.map(({ label, kind, href }, at) =>
      h('a.spread', { id: `result-${at}`, href, role: 'option', tabindex: -1, 'aria-selected': String(at === selected) }, label, h('span.muted', kind)))),
    !found.length && h('p.muted', asked.trim().length < MIN_QUERY_LENGTH ? 'Type part of a name, or the start of an ID.' : 'Nothing matches.'),
  ];

  openDialog('Search', () => h('div.stacked',
    h('input', {
      role: 'combobox', 'aria-label': 'Search', 'aria-controls': 'results', 'aria-expanded': 'true', 'aria-activedescendant': !results.error && hasItems(results.value?.found) && `result-${selected}`,
      placeholder: 'A job, node or allocation', autofocus: true, maxlength: 256, value: text, oninput, onkeydown,
    }),
    results.error ? h('div', { id: 'results' }, errorState(results.error)) : resourceView(results, list)));
}
