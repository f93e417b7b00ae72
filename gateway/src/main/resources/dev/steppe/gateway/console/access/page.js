// Tokens and policies.

import { chosenTab, heading, notice } from '../components/layout.js';
import { paths } from '../core/router.js';
import { aclsAreOff } from '../shell/account.js';
import { policiesTab } from './policies.js';
import { tokensTab } from './tokens.js';

/** @import { LiveData } from '../core/live.js' */

/** @type {[string, string, (live: LiveData) => () => Child][]} */
const TABS = [['', 'Tokens', tokensTab], ['policies', 'Policies', policiesTab]];

/** @param {LiveData} live @returns {Page} */
export function accessPage(live) {
  const tab = chosenTab(TABS, (other) => paths.access({ tab: other }));
  const content = tab.create(live);
  return {
    title: () => 'Access',
    view: () => [heading({ title: 'Access' }), aclsAreOff() ? notice('info', 'This cluster has ACLs off, so it has no tokens or policies.') : [tab.bar(), content()]],
  };
}
