// Why some of a job waits, and what would place it.

import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, number } from '../core/format.js';
import { paths } from '../core/router.js';
import { stack } from '../parts/bars.js';
import { card } from '../parts/layout.js';
import { loaded } from '../parts/states.js';

/** An explanation runs the scheduler, so it is asked for only while the job has less than it wants. */
function isShort(job, summary) {
  return !job.Stop && Boolean(summary) && job.TaskGroups.some(({ Name, Count }) => {
    const { Queued = 0, Starting = 0, Running = 0, Complete = 0 } = summary.Summary?.[Name] ?? {};
    return Queued > 0 || (job.Type === 'service' && Starting + Running < Count) || (job.Type === 'batch' && Starting + Running + Complete < Count);
  });
}

function funnel(steps) {
  const all = steps[0].Left + steps[0].Removed;
  return h('div.funnel', steps.map(({ Rule, Removed, Left }) => [
    h('code', Rule),
    stack([['left', Left, 'accent'], ['removed', Removed, 'warn']], all),
    h('span.number', Removed > 0 && h('span.muted', `−${number(Removed)} → `), h('b', number(Left))),
  ]));
}

const list = (title, items) => items?.length > 0 && h('div', h('h3', title), h('ul', items.map((item) => h('li', item))));

function groupView({ Name, Desired, Waiting, Notes, Funnel, NearestMisses, Suggestions }) {
  const miss = ({ NodeID, NodeName, Text }) => (NodeID && Text.startsWith(NodeName) ? [h('a', { href: paths.node(NodeID) }, NodeName), Text.slice(NodeName.length)] : Text);
  return h('li', { key: Name },
    h('p', h('b', Name), Waiting > 0 && `: ${number(Waiting)} of ${count(Desired, 'allocation')} ${Waiting === 1 ? 'has' : 'have'} no room`),
    Notes?.map((note) => h('p.muted', note)),
    Waiting > 0 && h('div.pair',
      Funnel?.length > 0 && h('div.stacked.close', h('h3', 'Nodes left after each rule'), funnel(Funnel)),
      h('div.stacked.close',
        list('What would place it', Suggestions?.length ? Suggestions.map(({ Text }) => Text) : ['No single change was found to be enough.']),
        list('Nearest misses', NearestMisses?.map(miss)))));
}

const isHeldBack = (group) => group.Waiting > 0 || group.Notes?.length > 0;

/** @param {import('./page.js').JobKey} key @returns {(job: any) => any} */
export function waitingPanel(live, { id, namespace }, summary) {
  let short = false;
  let explanation;
  return (job) => {
    short = isShort(job, summary.value);
    if (!short) {
      return null;
    }
    explanation ??= live.poll(async () => (short ? get(v1`/steppe/job/${id}/explain`, { namespace }) : undefined));
    const { value, error } = explanation;
    return (error || value?.Notes?.length > 0 || value?.Groups?.some(isHeldBack))
      && card({ id: 'waiting', title: 'Why it waits', tone: 'warn' }, loaded(explanation, ({ Notes, Groups }) => [
        Notes?.map((note) => h('p', note)),
        h('ul.entries', Groups?.filter(isHeldBack).map(groupView)),
      ]));
  };
}
