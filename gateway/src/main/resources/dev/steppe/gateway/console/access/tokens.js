// ACL tokens. A secret is shown once, when its token is made.

import { AsyncAction } from '../components/action.js';
import { closeDialog, confirmButton, dialogButtons, openDialog } from '../components/dialog.js';
import { checkbox, field, form, select, toggle } from '../components/fields.js';
import { card, notice, relativeTime } from '../components/layout.js';
import { resourceView } from '../components/states.js';
import { badge } from '../components/status.js';
import { ServerPagination, table } from '../components/table.js';
import { post, remove, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { millis, shortId, words } from '../core/format.js';
import { reloadNow } from '../core/live.js';
import { may } from '../core/rights.js';
import { ownAccessor } from '../shell/account.js';

/** @import { LiveData } from '../core/live.js' */

/** @type {SelectOption[]} */
const LIFETIMES = [['', 'Never expires'], ['1h', 'Expires in an hour'], ['24h', 'Expires in a day']];

function openTokenDialog() {
  const action = new AsyncAction();
  const typed = { name: '', type: 'client', policies: '', roles: '', lifetime: '', global: false };
  /** @type {Api.Token | undefined} */
  let made;
  const submit = () => action.run(async () => {
    const rights = typed.type === 'client' ? { Policies: words(typed.policies), Roles: words(typed.roles).map((Name) => ({ Name })) } : {};
    made = await post(v1`/acl/token`, { Name: typed.name, Type: typed.type, Global: typed.global, ExpirationTTL: typed.lifetime || undefined, ...rights });
    reloadNow();
  });
  openDialog('Make a token', () => (made
    ? h('div.stacked', h('p', 'Copy its secret now. It is never shown again.'), h('pre.listing', { id: 'secret', tabindex: 0 }, made.SecretID), h('footer', h('button.primary', { onclick: closeDialog }, 'Done')))
    : form(submit,
      field('Name', { name: 'name', required: true, autofocus: true, autocomplete: 'off' }, typed.name, (text) => (typed.name = text)),
      h('div.row',
        toggle('Type', ['client', 'management'], typed.type, (type) => (typed.type = type)),
        select('Lifetime', LIFETIMES, typed.lifetime, (text) => (typed.lifetime = text)),
        checkbox('Valid in every region', typed.global, (checked) => (typed.global = checked))),
      typed.type === 'client' ? [
        field('Policies, with commas between them', { name: 'policies', autocomplete: 'off' }, typed.policies, (text) => (typed.policies = text)),
        field('Roles, with commas between them', { name: 'roles', autocomplete: 'off' }, typed.roles, (text) => (typed.roles = text)),
      ] : notice('warn', 'A management token may do everything.'),
      dialogButtons('Make', action))));
}

/** @param {Api.Token} token */
const deleteButton = ({ Name, AccessorID }) => confirmButton('Delete', {
  question: `Delete the token ${Name || shortId(AccessorID)}?`,
  effect: AccessorID === ownAccessor() ? 'This is the token that you are signed in with. You lose your access at once.' : 'Whoever uses it loses access at once.',
  done: 'The token is deleted.',
  danger: true,
}, () => remove(v1`/acl/token/${AccessorID}`));

/** @param {Api.Token} token */
const expiry = ({ ExpirationTime }) => (!ExpirationTime ? 'never' : millis(ExpirationTime) < Date.now() ? badge('expired') : relativeTime(ExpirationTime));

/** @param {LiveData} live @returns {() => Child} */
export function tokensTab(live) {
  /** @type {ServerPagination<Api.Token>} */
  const pages = new ServerPagination(live, v1`/acl/tokens`, () => ({ reverse: true }));
  return () => card({ id: 'tokens', title: 'Tokens', aside: may('management') && h('button.primary', { onclick: openTokenDialog }, 'Make a token') }, resourceView(pages.resource, ({ rows }) => [
    table([
      ['Name', (it) => h('b', it.Name || shortId(it.AccessorID))],
      ['Rights', (it) => (it.Type === 'management' ? badge('management', 'warn') : [...(it.Policies ?? []), ...(it.Roles ?? []).map(({ Name }) => `role ${Name}`)].join(', '))],
      ['Accessor', (it) => h('code', shortId(it.AccessorID)), 'wide'],
      ['Expires', expiry, 'wide'],
      ['', deleteButton, 'number'],
    ], rows, (it) => it.AccessorID),
    pages.controls(),
  ]));
}
