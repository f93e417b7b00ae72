// The console's addresses. Every link is made here, so none can lead off the site, and all keep the region.

let listener = () => {};

/** @returns {{path: string, query: URLSearchParams, region: string}} */
export function place() {
  const query = new URLSearchParams(location.search);
  return { path: location.pathname, query, region: query.get('region') ?? '' };
}

function address(path, parameters = {}) {
  const entries = Object.entries({ region: place().region, ...parameters }).filter(([, value]) => value);
  return entries.length ? `${path}?${new URLSearchParams(entries)}` : path;
}

export const paths = {
  overview: (query) => address('/ui/', query),
  jobs: (query) => address('/ui/jobs', query),
  job: (id, namespace, query) => address(`/ui/jobs/${encodeURIComponent(id)}@${encodeURIComponent(namespace)}`, query),
  allocation: (id, query) => address(`/ui/allocations/${encodeURIComponent(id)}`, query),
  nodes: (query) => address('/ui/clients', query),
  node: (id, query) => address(`/ui/clients/${encodeURIComponent(id)}`, query),
  submit: (query) => address('/ui/run', query),
  signIn: () => address('/ui/settings/tokens'),
};

/** @param {string} href one of `paths` */
export function go(href) {
  history[href === location.pathname + location.search ? 'replaceState' : 'pushState'](null, '', href);
  listener();
}

/** Goes on to another address, which takes this one's place in the history. */
export function redirect(href) {
  history.replaceState(null, '', href);
  listener();
}

/** Opens the current page afresh. */
export const reopen = () => listener();

/** Notes a page's own state in the address, so that it can be shared and gone back to. An empty value removes it. */
export function remember(parameters) {
  history.replaceState(null, '', address(place().path, { ...Object.fromEntries(place().query), ...parameters }));
}

/** @param {() => void} open */
export function onNavigate(open) {
  listener = open;
  addEventListener('popstate', open);
  document.addEventListener('click', (event) => {
    const href = event.target.closest('a[href^="/ui/"]')?.getAttribute('href');
    if (href && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)) {
      event.preventDefault();
      go(href);
    }
  });
}
