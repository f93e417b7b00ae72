// What is wrong with a job, what it waits for, and what would place it.

import { stackedBar } from '../components/bars.js';
import { card } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { toneOf } from '../components/status.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, hasItems, number, shortId } from '../core/format.js';
import { paths } from '../core/router.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */
/** @import { JobKey } from './page.js' */

/** @param {Api.FunnelStep[]} steps */
function funnel(steps) {
  const all = steps[0].Left + steps[0].Removed;
  return h('div.funnel', steps.map(({ Rule, Removed, Left }) => [
    h('code', Rule),
    stackedBar([['left', Left, 'accent'], ['removed', Removed, 'warn']], all),
    h('span.number', Removed > 0 && h('span.muted', `−${number(Removed)} → `), h('b', number(Left))),
  ]));
}

/** @param {string} title @param {Child[] | undefined} items */
const list = (title, items) => hasItems(items) && h('div', h('h3', title), h('ul', items.map((item) => h('li', item))));

/** @param {string} title @param {Api.List<string>} lines */
const output = (title, lines) => hasItems(lines) && [h('h3', title), h('pre.listing', { tabindex: 0 }, lines.join('\n'))];

/** @param {Api.Problem} problem */
function problemView({ Group, Text, AllocID, NodeID, NodeName, Count, Checks, Stdout, Stderr }) {
  return h('li',
    h('p', Group && [h('b', Group), ': '], Text),
    AllocID && h('p.muted', 'In allocation ', h('a', { href: paths.allocation(AllocID) }, shortId(AllocID)),
      NodeName && [' on ', h('a', { href: paths.node(NodeID) }, NodeName)],
      Count > 1 && `, and ${number(Count - 1)} more`),
    output('Failing checks', Checks),
    output('Last lines of stdout', Stdout),
    output('Last lines of stderr', Stderr));
}

/** @param {Api.GroupExplanation} group */
function groupView({ Name, Desired, Waiting, Notes, Funnel, NearestMisses, Suggestions }) {
  /** @param {Api.NearestMiss} miss */
  const miss = ({ NodeID, NodeName, Text }) => (NodeID && Text.startsWith(NodeName) ? [h('a', { href: paths.node(NodeID) }, NodeName), Text.slice(NodeName.length)] : Text);
  return h('li', { key: Name },
    h('p', h('b', Name), Waiting > 0 && `: ${number(Waiting)} of ${count(Desired, 'allocation')} ${Waiting === 1 ? 'has' : 'have'} no room`),
    Notes?.map((note) => h('p.muted', note)),
    Waiting > 0 && h('div.pair',
      hasItems(Funnel) && h('div.stacked.close', h('h3', 'Nodes left after each rule'), funnel(Funnel)),
      h('div.stacked.close',
        list('What would place it', Suggestions?.length ? Suggestions.map(({ Text }) => Text) : ['No single change was found to be enough.']),
        list('Nearest misses', NearestMisses?.map(miss)))));
}

/** @param {Api.GroupExplanation} group */
const isBlocked = (group) => group.Waiting > 0 || hasItems(group.Notes);

/**
 * An explanation runs the scheduler, so it is requested only while the job's health gives a reason to.
 * @param {LiveData} live
 * @param {JobKey} key
 * @param {Resource<Api.JobHealth>} health
 * @returns {() => Child}
 */
export function problemsPanel(live, { id, namespace }, health) {
  const needed = () => !['healthy', 'complete', 'stopped'].includes(health.value?.Condition ?? 'healthy') || hasItems(health.value?.Problems);
  /** @type {Resource<Api.Explanation | undefined> | undefined} */
  let explanation;
  return () => {
    if (!needed()) {
      return null;
    }
    explanation ??= live.poll(async () => (needed() ? get(v1`/steppe/job/${id}/explain`, { namespace }) : undefined));
    const { value, error } = explanation;
    const tone = toneOf(health.value?.Condition ?? '');
    return (error || hasItems((value ?? health.value)?.Problems) || hasItems(value?.Notes) || value?.Groups?.some(isBlocked))
      && card({ id: 'waiting', title: tone === 'bad' || health.value?.Condition === 'rolled-back' ? 'What went wrong' : 'Why it waits', tone }, resourceView(explanation, ({ Problems, Notes, Groups }) => [
        hasItems(Problems) && h('ul.entries', { id: 'problems' }, Problems.map(problemView)),
        Notes?.map((note) => h('p', note)),
        Groups?.some(isBlocked) && h('ul.entries', Groups.filter(isBlocked).map(groupView)),
      ]));
  };
}
