// Write or paste a job, see its plan, and run exactly that.

import { ApiError, get, post, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { go, paths, place } from '../core/router.js';
import { redrawNow } from '../core/screen.js';
import { caveatOf, definitionOf } from '../job/definition.js';
import { Action } from '../parts/action.js';
import { choice } from '../parts/fields.js';
import { card, heading, notice } from '../parts/layout.js';
import { empty, loading } from '../parts/states.js';
import { toast } from '../parts/toast.js';
import { editor, reveal } from './editor.js';
import { EXAMPLE, FILES, mistakesIn, readJob, variablesOf } from './job-file.js';
import { planView } from './plan.js';

const blank = () => ({ source: '', variables: '', namespace: 'default' });

/** It outlasts a visit to another page, but is never stored, since a job file may hold secrets. */
let newJob = blank();

async function draftOf(id, namespace) {
  const { job, source } = await definitionOf(id, namespace);
  return { namespace, caveat: caveatOf({ job, source }), source: source?.Source ?? JSON.stringify(job, null, 2), variables: source ? variablesOf(source) : '' };
}

const editorOf = (mistake) => (mistake.file === FILES.source ? 'source' : 'variables');

function mistakeList(mistakes) {
  return h('ul.entries', { id: 'mistakes', role: 'alert' }, mistakes.map((mistake) => h('li',
    h('button.link', { onclick: () => reveal(editorOf(mistake), mistake) }, `${mistake.file === FILES.source ? 'Line' : 'Variables, line'} ${mistake.line}`),
    mistake.message)));
}

/** @returns {import('../main.js').Page} */
export function submitPage() {
  const edited = place().query.get('job');
  const action = new Action();
  const namespaces = new Resource(() => get(v1`/namespaces`));
  let draft = edited ? blank() : newJob;
  let planned;

  const change = (name) => (value) => {
    draft[name] = value;
    planned = undefined;
    action.error = undefined;
  };

  async function plan() {
    await action.run(async () => {
      planned = undefined;
      const asked = { ...draft };
      const { job, submission } = await readJob(asked.source, asked.variables, asked.namespace);
      const outcome = await post(v1`/job/${job.ID}/plan`, { Job: job, Diff: true }, { namespace: job.Namespace });
      // A plan for a text that has since been edited must not be offered.
      planned = Object.keys(asked).every((name) => asked[name] === draft[name]) ? { job, submission, outcome } : undefined;
    });
    redrawNow();
    document.getElementById('plan')?.scrollIntoView({ block: 'nearest' });
    const [first] = mistakesIn(action.error);
    if (first) {
      reveal(editorOf(first), first);
    }
  }

  const run = () => action.run(async () => {
    const { job, submission, outcome } = planned;
    const body = { Job: job, Submission: submission, EnforceIndex: true, JobModifyIndex: outcome.JobModifyIndex };
    await post(v1`/jobs`, body, { namespace: job.Namespace }).catch((error) => {
      planned = undefined;
      throw error.status === 409 ? new ApiError(409, `The job changed after this plan was made, so nothing was run. Plan it again.\n${error.message}`) : error;
    });
    newJob = edited ? newJob : blank();
    toast(`Submitted ${job.ID}.`);
    go(paths.job(job.ID, job.Namespace, job.Region && job.Region !== 'global' ? { region: job.Region } : {}));
  });

  function outcome(mistakes) {
    if (mistakes.length) {
      return mistakeList(mistakes);
    }
    if (planned) {
      return planView(planned.outcome);
    }
    return action.failure() ?? (action.busy ? loading() : empty('No plan yet', 'A plan shows what would change, and whether it fits. It changes nothing.'));
  }

  const onkeydown = (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && plan();

  namespaces.refresh();
  if (edited) {
    action.run(async () => (draft = await draftOf(edited, place().query.get('namespace') ?? 'default')));
  }

  const title = () => (edited ? `Edit ${edited}` : 'Submit a job');
  return {
    title,
    view: () => {
      const mistakes = mistakesIn(action.error);
      const text = (id, label, placeholder) => editor({ id, label, placeholder, text: draft[id], change: change(id), mistakes: mistakes.filter(({ file }) => file === FILES[id]) });
      const names = namespaces.value?.map(({ Name }) => Name) ?? [];
      if (!edited && names.length && !names.includes(draft.namespace)) {
        [draft.namespace] = names;
      }
      return [
        heading({ title: title() }),
        h('div.columns.halves', { onkeydown },
          card({
            id: 'job-file',
            title: 'Job file',
            aside: [
              !draft.source && h('button', { onclick: () => change('source')(EXAMPLE) }, 'Use an example'),
              names.length > 1 && choice('Namespace, unless the file names one', names, draft.namespace, change('namespace')),
              h('button', { key: 'plan', class: !planned && 'primary', title: 'Ctrl+Enter', disabled: action.busy || !draft.source.trim(), onclick: plan }, 'Plan'),
            ],
          },
          draft.caveat && notice('info', draft.caveat),
          text('source', 'Job file', 'Paste a job in HCL or JSON'),
          h('h3', 'Variables'),
          text('variables', 'Variables', 'name = "value"')),
          card({
            id: 'plan',
            title: planned ? `Plan for ${planned.job.ID}` : 'Plan',
            tone: action.error && 'bad',
            aside: planned && [h('span.muted', `${planned.outcome.JobModifyIndex ? 'An update' : 'A new job'} in ${planned.job.Namespace}`), h('button.primary', { disabled: action.busy, onclick: run }, 'Run')],
          }, outcome(mistakes))),
      ];
    },
  };
}
