// Variables, and the keys that stand in for Consul's.

import { chosenTab, heading } from '../components/layout.js';
import { paths } from '../core/router.js';
import { keysTab } from './keys.js';
import { variablesTab } from './variables.js';

/** @import { LiveData } from '../core/live.js' */

/** @type {[string, string, (live: LiveData) => () => Child][]} */
const TABS = [['', 'Variables', variablesTab], ['keys', 'Keys', keysTab]];

/** @param {LiveData} live @returns {Page} */
export function variablesPage(live) {
  const tab = chosenTab(TABS, (other) => paths.variables({ tab: other }));
  const content = tab.create(live);
  return { title: () => 'Variables and keys', view: () => [heading({ title: 'Variables and keys' }), tab.bar(), content()] };
}
