// Starts the console, and keeps the page on screen in step with the address.

import { accessPage } from './access/page.js';
import { allocationPage } from './allocation/page.js';
import { namespacesPage } from './cluster/namespaces.js';
import { serversPage } from './cluster/servers.js';
import { volumesPage } from './cluster/volumes.js';
import { closeDialog } from './components/dialog.js';
import { emptyState } from './components/states.js';
import { h } from './core/dom.js';
import { LiveData } from './core/live.js';
import { currentLocation, onNavigate, paths } from './core/router.js';
import { mount, redraw } from './core/screen.js';
import { jobPage } from './job/page.js';
import { jobsPage } from './jobs/page.js';
import { nodesPage } from './node/list.js';
import { nodePage } from './node/page.js';
import { overviewPage } from './overview/page.js';
import { servicesPage } from './services/page.js';
import { loadIdentity, redeemOneTimeToken, returnFromProvider, signInPage } from './shell/account.js';
import { frame } from './shell/frame.js';
import { listenForShortcuts } from './shell/shortcuts.js';
import { applyTheme } from './shell/theme.js';
import { submitPage } from './submit/page.js';
import { variablesPage } from './variables/page.js';

/**
 * The paths are Nomad's, so that `nomad ui` opens the right page.
 * @type {[pattern: RegExp, section: string, create: (live: LiveData, ...captures: string[]) => Page][]}
 */
const ROUTES = [
  [/^\/ui\/$/, 'overview', overviewPage],
  [/^\/ui\/jobs\/?$/, 'jobs', jobsPage],
  [/^\/ui\/jobs\/(.+)$/, 'jobs', jobPage],
  [/^\/ui\/allocations\/([^/]+)\/?$/, 'jobs', allocationPage],
  [/^\/ui\/clients\/?$/, 'nodes', nodesPage],
  [/^\/ui\/clients\/([^/]+)\/?$/, 'nodes', nodePage],
  [/^\/ui\/services$/, 'services', servicesPage],
  [/^\/ui\/variables$/, 'variables', variablesPage],
  [/^\/ui\/volumes$/, 'volumes', volumesPage],
  [/^\/ui\/namespaces$/, 'namespaces', namespacesPage],
  [/^\/ui\/access$/, 'access', accessPage],
  [/^\/ui\/servers$/, 'servers', serversPage],
  [/^\/ui\/run$/, 'jobs', submitPage],
  [/^\/ui\/settings\/tokens$/, 'account', signInPage],
];

function missingPage() {
  const home = h('a.button', { href: paths.overview() }, 'Go to the overview');
  return { title: () => 'No such page', view: () => emptyState('No such page', 'The console has nothing at this address.', home) };
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @type {{path: string, region: string, section: string, live: LiveData, page: Page}} */
let current;

function open() {
  const { path, region } = currentLocation();
  const previous = current;
  previous?.live.stop();
  closeDialog();
  const [pattern, section, create] = ROUTES.find(([candidate]) => candidate.test(path)) ?? [/^/, '', missingPage];
  const live = new LiveData();
  if (previous?.path === path && previous.region === region) {
    live.inherit(previous.live);
  }
  current = { path, region, section, live, page: create(live, ...(pattern.exec(path) ?? []).slice(1).map(decoded)) };
  live.start();
  redraw();
  if (previous && previous.path !== path) {
    scrollTo(0, 0);
    document.getElementById('content')?.focus({ preventScroll: true });
  }
}

applyTheme();
await redeemOneTimeToken();
await returnFromProvider();
onNavigate(open);
open();
mount(/** @type {HTMLElement} */ (document.getElementById('app')), () => {
  document.title = `${current.page.title()} · Steppe`;
  return frame(current);
});
listenForShortcuts();
loadIdentity();
