// Where the ACL token is kept: with the tab, or with the browser if its user asks.

const KEY = 'steppe.token';

/** @returns {string} the empty string if nobody has signed in */
export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? '';

/** @param {string} secret @param {boolean} lasting */
export function keepToken(secret, lasting) {
  forgetToken();
  (lasting ? localStorage : sessionStorage).setItem(KEY, secret);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}
