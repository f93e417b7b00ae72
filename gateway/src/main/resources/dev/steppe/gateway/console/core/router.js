// The console's addresses. Every link is made here, so none can lead off the site, and all keep the region.

let listener = () => {};

/** @returns {{path: string, query: URLSearchParams, region: string}} */
export function currentLocation() {
  const query = new URLSearchParams(location.search);
  return { path: location.pathname, query, region: query.get('region') ?? '' };
}

/** @param {string} path @param {PageQuery} parameters */
function address(path, parameters = {}) {
  const entries = Object.entries({ region: currentLocation().region, ...parameters }).filter(([, value]) => value);
  return entries.length ? `${path}?${new URLSearchParams(entries)}` : path;
}

export const paths = {
  /** @param {PageQuery} [query] */
  overview: (query) => address('/ui/', query),
  /** @param {PageQuery} [query] */
  jobs: (query) => address('/ui/jobs', query),
  /** @param {string} id @param {string} namespace @param {PageQuery} [query] */
  job: (id, namespace, query) => address(`/ui/jobs/${encodeURIComponent(id)}@${encodeURIComponent(namespace)}`, query),
  /** @param {string} id @param {PageQuery} [query] */
  allocation: (id, query) => address(`/ui/allocations/${encodeURIComponent(id)}`, query),
  /** @param {PageQuery} [query] */
  nodes: (query) => address('/ui/clients', query),
  /** @param {string} id @param {PageQuery} [query] */
  node: (id, query) => address(`/ui/clients/${encodeURIComponent(id)}`, query),
  /** @param {PageQuery} [query] */
  submit: (query) => address('/ui/run', query),
  /** @param {PageQuery} [query] */
  services: (query) => address('/ui/services', query),
  /** @param {PageQuery} [query] */
  variables: (query) => address('/ui/variables', query),
  /** @param {PageQuery} [query] */
  volumes: (query) => address('/ui/volumes', query),
  namespaces: () => address('/ui/namespaces'),
  /** @param {PageQuery} [query] */
  access: (query) => address('/ui/access', query),
  servers: () => address('/ui/servers'),
  signIn: () => address('/ui/settings/tokens'),
};

/** @param {string} href one of `paths` */
export function navigate(href) {
  history[href === location.pathname + location.search ? 'replaceState' : 'pushState'](null, '', href);
  listener();
}

/**
 * Navigates, replacing the current history entry.
 * @param {string} href
 */
export function redirect(href) {
  history.replaceState(null, '', href);
  listener();
}

/** Opens the current page afresh. */
export const reloadPage = () => listener();

/**
 * Stores a page's state in the URL, for sharing and for the Back button. An empty value removes its parameter.
 * @param {PageQuery} parameters
 */
export function updateQuery(parameters) {
  history.replaceState(history.state, '', address(currentLocation().path, { ...Object.fromEntries(currentLocation().query), ...parameters }));
}

/**
 * A parameter of the address, or the empty string.
 * @param {string} name
 */
export const parameter = (name) => currentLocation().query.get(name) ?? '';

/**
 * Stores what a reload and the Back button should keep, but a shared link should not.
 * @param {string} key
 * @param {unknown} value
 */
export const remember = (key, value) => history.replaceState({ ...history.state, [key]: value }, '');

/** @template T @param {string} key @param {T} otherwise @returns {T} */
export const recall = (key, otherwise) => history.state?.[key] ?? otherwise;

/** @param {() => void} open */
export function onNavigate(open) {
  listener = open;
  addEventListener('popstate', open);
  document.addEventListener('click', (event) => {
    const href = event.target instanceof Element && event.target.closest('a[href^="/ui/"]')?.getAttribute('href');
    if (href && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)) {
      event.preventDefault();
      navigate(href);
    }
  });
}
