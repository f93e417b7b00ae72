// Signing in and out.

import { AsyncAction } from '../components/action.js';
import { checkbox, field, form } from '../components/fields.js';
import { card, definitionList, heading, notice, relativeTime } from '../components/layout.js';
import { toast } from '../components/toast.js';
import { ApiError, asFailure, get, request, v1 } from '../core/api.js';
import { h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { currentLocation, navigate, paths, updateQuery } from '../core/router.js';
import { clearToken, saveToken, token } from '../core/token.js';
import { forgetDrafts } from '../submit/draft.js';
import { beginSignIn, finishSignIn, oidcMethods } from './sso.js';

/** @type {Resource<Api.Token>} */
const self = new Resource(() => get(v1`/acl/token/self`));

/** The page to return to after signing in. */
let returnTo = '';

/** Why the last return from a provider signed nobody in. */
let providerFailure = '';

export const aclsAreOff = () => self.error?.status === 400;
export const ownAccessor = () => self.value?.AccessorID;
const signedIn = () => Boolean(token() && self.value);

export const loadIdentity = () => self.refresh();

/** `nomad ui -authenticate` puts a one-time token in the address, from which it is removed before anything else. */
export async function redeemOneTimeToken() {
  const oneTime = currentLocation().query.get('ott');
  if (!oneTime) {
    return;
  }
  updateQuery({ ott: '' });
  try {
    const response = await request(v1`/acl/token/onetime/exchange`, { method: 'POST', body: { OneTimeSecretID: oneTime }, secret: '' });
    /** @type {{Token: Api.Token}} */
    const { Token } = await response.json();
    saveToken(Token.SecretID, false);
  } catch (error) {
    toast(asFailure(error).message);
  }
}

export const returnFromProvider = () => finishSignIn().catch((error) => {
  providerFailure = asFailure(error).message;
});

/** @param {string} section */
export function accountLink(section) {
  if (section !== 'account') {
    returnTo = location.pathname + location.search;
  }
  const known = self.value || self.error;
  return known && !aclsAreOff() && h('a.button.account', { href: paths.signIn() }, signedIn() ? self.value?.Name || 'Signed in' : 'Sign in');
}

/** @param {Api.Token} token */
function tokenCard({ Name, Type, Policies, Roles, AccessorID, ExpirationTime }) {
  const signOut = () => {
    clearToken();
    forgetDrafts();
    return loadIdentity();
  };
  return card({ id: 'token', title: 'Signed in', aside: h('button', { onclick: signOut }, 'Sign out') }, definitionList([
    ['Name', Name],
    ['Type', Type],
    ['Policies', Policies?.join(', ')],
    ['Roles', Roles?.map((role) => role.Name).join(', ')],
    ['Expires', ExpirationTime ? relativeTime(ExpirationTime) : 'Never'],
    ['Accessor', h('code', AccessorID)],
  ]));
}

/** @returns {Page} */
export function signInPage() {
  const action = new AsyncAction();
  const leaving = new AsyncAction();
  const methods = new Resource(oidcMethods);
  const failure = providerFailure;
  providerFailure = '';
  let secret = '';
  let persistent = false;

  const submit = () => action.run(async () => {
    const typed = secret.trim();
    if (!/^[!-~]+$/.test(typed)) {
      throw new ApiError(400, 'That is not a token. Paste its Secret ID alone.');
    }
    await request(v1`/acl/token/self`, { secret: typed });
    saveToken(typed, persistent);
    await loadIdentity();
    navigate(returnTo || paths.overview());
  });

  const signInCard = () => card({ id: 'sign-in', title: signedIn() ? 'Use another token' : 'Sign in with a token' }, form(submit,
    token() && self.error?.status === 403 && notice('warn', 'The token that this browser holds has expired or was deleted.'),
    field('Secret ID', { type: 'password', name: 'secret', required: true, autocomplete: 'off' }, secret, (text) => (secret = text)),
    checkbox('Stay signed in after this tab is closed', persistent, (checked) => (persistent = checked)),
    action.failure(),
    h('div', h('button.primary', { type: 'submit', disabled: action.busy }, 'Sign in')),
    h('p.muted', 'From a shell that has a token, ', h('code', 'nomad ui -authenticate'), ' signs you in too.')));

  const providerCard = () => Boolean(methods.value?.length) && card({ id: 'sso', title: 'Single sign-on' }, h('div.stacked',
    failure && notice('warn', failure),
    leaving.failure(),
    methods.value?.map(({ Name }) => h('div', h('button.primary', {
      disabled: leaving.busy,
      onclick: () => leaving.run(() => beginSignIn(Name, returnTo || paths.overview())),
    }, `Sign in with ${Name}`)))));

  loadIdentity();
  methods.refresh();
  return {
    title: () => 'Sign in',
    view: () => h('div.stacked.slim',
      heading({ title: 'Your token' }),
      aclsAreOff() ? notice('info', 'This cluster has ACLs off, so it needs no token.') : [token() && self.value && tokenCard(self.value), providerCard(), signInCard()]),
  };
}
