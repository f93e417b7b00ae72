// Signing in and out.

import { ApiError, get, request, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { go, paths, place, remember } from '../core/router.js';
import { forgetToken, keepToken, token } from '../core/token.js';
import { Action } from '../parts/action.js';
import { checkbox, field, form } from '../parts/fields.js';
import { card, facts, heading, notice, when } from '../parts/layout.js';
import { toast } from '../parts/toast.js';

const self = new Resource(() => get(v1`/acl/token/self`));

/** Where to return to: the last page that was not this one. */
let origin = '';

const aclsAreOff = () => self.error?.status === 400;
const signedIn = () => Boolean(token() && self.value);

export const identify = () => self.refresh();

/** `nomad ui -authenticate` puts a one-time token in the address, from which it is removed before anything else. */
export async function redeemOneTimeToken() {
  const oneTime = place().query.get('ott');
  if (!oneTime) {
    return;
  }
  remember({ ott: '' });
  try {
    const response = await request(v1`/acl/token/onetime/exchange`, { method: 'POST', body: { OneTimeSecretID: oneTime }, secret: '' });
    keepToken((await response.json()).Token.SecretID, false);
  } catch (error) {
    toast(error.message);
  }
}

export function accountLink(section) {
  if (section !== 'account') {
    origin = location.pathname + location.search;
  }
  const known = self.value || self.error;
  return known && !aclsAreOff() && h('a.button.account', { href: paths.signIn() }, signedIn() ? self.value.Name || 'Signed in' : 'Sign in');
}

function tokenCard({ Name, Type, Policies, Roles, AccessorID, ExpirationTime }) {
  const signOut = () => {
    forgetToken();
    return identify();
  };
  return card({ id: 'token', title: 'Signed in', aside: h('button', { onclick: signOut }, 'Sign out') }, facts([
    ['Name', Name],
    ['Type', Type],
    ['Policies', Policies?.join(', ')],
    ['Roles', Roles?.map((role) => role.Name).join(', ')],
    ['Expires', ExpirationTime ? when(ExpirationTime) : 'Never'],
    ['Accessor', h('code', AccessorID)],
  ]));
}

/** @returns {import('../main.js').Page} */
export function signInPage() {
  const action = new Action();
  let secret = '';
  let lasting = false;

  const submit = () => action.run(async () => {
    const typed = secret.trim();
    if (!/^[!-~]+$/.test(typed)) {
      throw new ApiError(400, 'That is not a token. Paste its Secret ID alone.');
    }
    await request(v1`/acl/token/self`, { secret: typed });
    keepToken(typed, lasting);
    await identify();
    go(origin || paths.overview());
  });

  const signInCard = () => card({ id: 'sign-in', title: signedIn() ? 'Use another token' : 'Sign in with a token' }, form(submit,
    token() && self.error?.status === 403 && notice('warn', 'The token that this browser holds has expired or was deleted.'),
    field('Secret ID', { type: 'password', name: 'secret', required: true, autocomplete: 'off' }, secret, (text) => (secret = text)),
    checkbox('Stay signed in after this tab is closed', lasting, (checked) => (lasting = checked)),
    action.failure(),
    h('div', h('button.primary', { type: 'submit', disabled: action.busy }, 'Sign in')),
    h('p.muted', 'From a shell that has a token, ', h('code', 'nomad ui -authenticate'), ' signs you in too.')));

  identify();
  return {
    title: () => 'Access',
    view: () => h('div.stacked.slim',
      heading({ title: 'Access' }),
      aclsAreOff() ? notice('info', 'This cluster has ACLs off, so it needs no token.') : [signedIn() && tokenCard(self.value), signInCard()]),
  };
}
