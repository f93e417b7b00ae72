// ACL policies.

import { AsyncAction } from '../components/action.js';
import { confirmButton, openDialog, openForm } from '../components/dialog.js';
import { field, textArea } from '../components/fields.js';
import { card } from '../components/layout.js';
import { emptyState, resourceView } from '../components/states.js';
import { ClientPagination, table } from '../components/table.js';
import { changedMeanwhile, get, nullIfMissing, remove, request, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { may } from '../core/rights.js';

/** @import { LiveData } from '../core/live.js' */
/** @import { Resource } from '../core/resource.js' */

const EXAMPLE_RULES = 'namespace "default" {\n  policy = "read"\n}\n';

/** @param {Api.Policy} policy one that has no index is new */
function openPolicyDialog(policy) {
  const typed = { ...policy };
  if (!may('management')) {
    return openDialog(policy.Name, () => h('pre.listing', { tabindex: 0 }, policy.Rules));
  }
  const view = () => [
    !policy.ModifyIndex && field('Name', { name: 'name', required: true, autofocus: true, autocomplete: 'off' }, typed.Name, (text) => (typed.Name = text)),
    field('Description (optional)', { name: 'description', autocomplete: 'off' }, typed.Description, (text) => (typed.Description = text)),
    textArea('Rules', { name: 'rules', required: true, rows: 12 }, typed.Rules, (text) => (typed.Rules = text)),
  ];
  openForm({ title: policy.Name || 'Add a policy', label: 'Save', done: 'The policy is saved.' }, view, async () => {
    const { Name, Description, Rules, JobACL } = typed;
    // The route has no check-and-set, so this narrows the race but cannot close it.
    /** @type {Api.Policy | null} */
    const stored = await get(v1`/acl/policy/${Name}`).catch(nullIfMissing);
    if ((stored?.ModifyIndex ?? 0) !== policy.ModifyIndex) {
      throw changedMeanwhile();
    }
    await request(v1`/acl/policy/${Name}`, { method: 'POST', body: { Name, Description, Rules, JobACL } });
  });
}

/** @param {LiveData} live @returns {() => Child} */
export function policiesTab(live) {
  /** @type {Resource<Api.Policy[]>} */
  const policies = live.read('policies', () => get(v1`/acl/policies`));
  const opening = new AsyncAction();
  /** @param {Api.Policy} policy */
  const buttons = ({ Name }) => h('span.row.end',
    h('button', { 'aria-label': `Open ${Name}`, onclick: () => opening.run(async () => openPolicyDialog(await get(v1`/acl/policy/${Name}`))) }, 'Open'),
    may('management') && confirmButton('Delete', {
      question: `Delete the policy ${Name}?`, effect: 'Tokens and roles that name it lose its rights at once.', done: 'The policy is deleted.', danger: true,
    }, () => remove(v1`/acl/policy/${Name}`)));
  const add = () => openPolicyDialog({ Name: '', Description: '', Rules: EXAMPLE_RULES, ModifyIndex: 0 });
  const pages = new ClientPagination('policies');
  return () => card({ id: 'policies', title: 'Policies', aside: may('management') && h('button.primary', { onclick: add }, 'Add a policy') }, opening.failure(), resourceView(policies, (all) => (all.length
    ? pages.view(all, (rows) => table([['Policy', (it) => h('b', it.Name)], ['Description', (it) => it.Description, 'wide'], ['', buttons, 'number']], rows, (it) => it.Name))
    : emptyState('No policies', 'None exists, or none that your token holds.'))));
}
