// Signing in through an OpenID Connect provider.

import { ApiError, get, post, request, v1 } from '../core/api.js';
import { currentLocation, paths } from '../core/router.js';
import { saveToken } from '../core/token.js';

const PENDING = 'steppe.signIn';

/** @typedef {{AuthMethodName: string, RedirectURI: string, ClientNonce: string, State: string, region: string, returnTo: string}} Pending */

/** The methods that work in a browser, with the default first. */
export async function oidcMethods() {
  /** @type {Api.AuthMethod[]} */
  const methods = await get(v1`/acl/auth-methods`);
  return methods.filter((method) => method.Type === 'OIDC').sort((a, b) => Number(b.Default) - Number(a.Default));
}

/**
 * Leaves for the provider's page. Only this tab can finish the sign-in, since only it holds the nonce.
 * @param {string} method
 * @param {string} returnTo
 */
export async function beginSignIn(method, returnTo) {
  const attempt = {
    AuthMethodName: method,
    RedirectURI: location.origin + new URL(paths.signIn(), location.origin).pathname,
    ClientNonce: crypto.getRandomValues(new Uint32Array(4)).join('-'),
  };
  /** @type {{AuthURL: string}} */
  const { AuthURL } = await post(v1`/acl/oidc/auth-url`, attempt);
  const State = new URL(AuthURL).searchParams.get('state');
  sessionStorage.setItem(PENDING, JSON.stringify({ ...attempt, State, region: currentLocation().region, returnTo }));
  location.assign(AuthURL);
}

/** If a provider has just sent the browser back, takes the code out of the address and trades it for a token. */
export async function finishSignIn() {
  const { path, query } = currentLocation();
  if (!query.has('state') || !paths.signIn().startsWith(path) || !(query.has('code') || query.has('error'))) {
    return;
  }
  history.replaceState(null, '', path);
  /** @type {Pending | null} */
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? 'null');
  if (!pending || pending.State !== query.get('state')) {
    throw new ApiError(403, 'This tab did not begin that sign-in.');
  }
  sessionStorage.removeItem(PENDING);
  if (!query.has('code')) {
    throw new ApiError(403, `The provider did not sign you in: ${query.get('error_description') ?? query.get('error')}`);
  }
  const { region, returnTo, ...attempt } = pending;
  /** @type {Api.Token} */
  const { SecretID } = await post(v1`/acl/oidc/complete-auth`, { ...attempt, Code: query.get('code') }, { region });
  saveToken(SecretID, false);
  history.replaceState(null, '', returnTo);
  // A global token is made in the authoritative region, and takes a moment to arrive here.
  for (let tries = 0; tries < 10 && !(await request(v1`/acl/token/self`).catch(() => null)); tries++) {
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
}
