// Write or paste a job, see its plan, and run exactly that.

import { AsyncAction } from '../components/action.js';
import { confirmButton } from '../components/dialog.js';
import { select } from '../components/fields.js';
import { card, heading } from '../components/layout.js';
import { emptyState, loadingState, resourceView } from '../components/states.js';
import { toast } from '../components/toast.js';
import { get, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { may } from '../core/rights.js';
import { navigate, parameter, paths, reloadPage } from '../core/router.js';
import { redrawNow } from '../core/screen.js';
import { forgetDraft, storedDraft, storeDraft } from './draft.js';
import { draftOfJob } from './edit.js';
import { Editor } from './editor.js';
import { EXAMPLE, locateProblems, readJob } from './job-file.js';
import { planView } from './plan.js';
import { changesNothing, propose, runLabel, runProposal } from './proposal.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */
/** @import { Draft } from './draft.js' */
/** @import { Proposal } from './proposal.js' */

/** @param {LiveData} live @param {string} edited a job's ID, or empty @param {string} scope @param {Draft} draft @returns {() => Child} */
function workspace(live, edited, scope, draft) {
  const action = new AsyncAction();
  /** @type {Resource<Api.Namespace[]>} */
  const namespaces = live.once(() => get(v1`/namespaces`));
  /** @type {Proposal | undefined} */
  let planned;
  /** @type {Api.JobFileMistake[]} */
  let mistakes = [];

  /** @param {'source' | 'variables' | 'namespace'} name @returns {(value: string) => void} */
  const change = (name) => (value) => {
    draft[name] = value;
    storeDraft(edited, scope, draft);
    [planned, mistakes, action.error] = [undefined, [], undefined];
  };
  const source = new Editor({ id: 'source', label: 'Job file', text: draft.source, change: change('source') });
  const variables = new Editor({ id: 'variables', label: 'Variables', text: draft.variables, change: change('variables') });
  action.run(() => source.ready);
  /** @param {Api.JobFileMistake} mistake */
  const reveal = ({ InVariables, Line }) => (InVariables ? variables : source).reveal(Line);

  async function plan() {
    await action.run(async () => {
      [planned, mistakes] = [undefined, []];
      const asked = JSON.stringify(draft);
      const read = await readJob(draft);
      const isEdit = read.job?.ID === edited && read.job.Namespace === scope;
      const proposal = read.job && (await propose(read.job, read.submission, isEdit ? draft.opened : undefined).catch(async (refusal) => {
        read.mistakes = await locateProblems(draft, refusal);
      }));
      // A plan for a text that has since been edited must not be offered.
      if (asked === JSON.stringify(draft)) {
        [planned, mistakes] = [proposal || undefined, read.mistakes];
      }
    });
    source.mark(mistakes.filter(({ InVariables }) => !InVariables));
    variables.mark(mistakes.filter(({ InVariables }) => InVariables));
    redrawNow();
    document.getElementById('plan')?.scrollIntoView({ block: 'nearest' });
    mistakes.slice(0, 1).forEach(reveal);
  }

  /** @param {Proposal} proposal */
  const run = (proposal) => action.run(async () => {
    const { job } = proposal;
    await runProposal(proposal).finally(() => (planned = undefined));
    forgetDraft(edited, scope);
    toast(changesNothing(proposal) ? `${job.ID} is as it was.` : `Submitted ${job.ID}.`);
    navigate(paths.job(job.ID, job.Namespace, job.Region && job.Region !== 'global' ? { region: job.Region } : {}));
  });

  /** @param {Proposal} proposal */
  const runControls = (proposal) => [
    h('span.muted', `${proposal.current ? 'An update' : 'A new job'} in ${proposal.job.Namespace}`),
    h('button', { class: proposal.undone.length ? 'danger solid' : 'primary', disabled: action.busy, onclick: () => run(proposal) }, runLabel(proposal)),
  ];

  function outcome() {
    if (mistakes.length) {
      return h('div', { role: 'alert' }, h('ul.entries', { id: 'mistakes' }, mistakes.map((mistake) => h('li',
        mistake.Line > 0 && h('button.link', { onclick: () => reveal(mistake) }, `${mistake.InVariables ? 'Variables, line' : 'Line'} ${mistake.Line}`),
        mistake.Text))));
    }
    return planned ? planView(planned) : action.failure() ?? (action.busy ? loadingState() : emptyState('No plan yet', 'A plan shows what would change, and whether it fits. It changes nothing.'));
  }

  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && plan();
  const discard = confirmButton('Discard', { question: 'Discard the draft?', effect: 'What you typed is lost.', done: 'The draft is gone.', danger: true }, async () => {
    forgetDraft(edited, scope);
    reloadPage();
  });

  return () => {
    const names = (namespaces.value ?? []).map(({ Name }) => Name);
    if (!edited && names.length && !names.includes(draft.namespace)) {
      [draft.namespace] = names;
    }
    return h('div.columns.halves', { onkeydown },
      card({
        id: 'job-file',
        title: 'Job file, in HCL or JSON',
        aside: [
          draft.source ? storedDraft(edited, scope) && discard : h('button', { onclick: () => source.replace(EXAMPLE) }, 'Use an example'),
          names.length > 1 && select('Namespace, unless the file names one', names, draft.namespace, change('namespace')),
          may('submit-job')
            ? h('button', { key: 'plan', class: !planned && 'primary', title: 'Ctrl+Enter', disabled: action.busy || !draft.source.trim(), onclick: plan }, 'Plan')
            : h('span.muted', 'Your token may not submit jobs.'),
        ],
      }, source.element, h('h3', 'Variables, as name = "value"'), variables.element),
      card({ id: 'plan', title: planned ? `Plan for ${planned.job.ID}` : 'Plan', tone: (mistakes.length > 0 || action.error) && 'bad', aside: planned && runControls(planned) }, outcome()));
  };
}

/** @param {LiveData} live @returns {Page} */
export function submitPage(live) {
  const edited = parameter('job');
  const scope = parameter('namespace') || 'default';
  const draft = live.once(async () => storedDraft(edited, scope) ?? (edited ? draftOfJob(edited, scope) : { source: '', variables: '', namespace: scope }));
  /** @type {(() => Child) | undefined} */
  let content;
  const title = () => (edited ? `Edit ${edited}` : 'Submit a job');
  return { title, view: () => [heading({ title: title() }), resourceView(draft, (value) => (content ??= workspace(live, edited, scope, value))())] };
}
