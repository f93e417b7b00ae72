// Loads a third-party library when a page first needs it. The gateway serves the files from the build's packages.

/** @type {Map<string, Promise<unknown>>} */
const loading = new Map();

/** @param {string} href */
function stylesheet(href) {
  return new Promise((onload, onerror) => {
    // Ahead of the console's own sheets, which override it.
    document.head.prepend(Object.assign(document.createElement('link'), { rel: 'stylesheet', href, onload, onerror }));
  });
}

/**
 * The scripts are UMD bundles, which define globals. They load in order, as an add-on needs its library.
 * @param {...string} files
 */
export async function loadLibrary(...files) {
  for (const file of files) {
    const href = `/ui/static/lib/${file}`;
    loading.set(file, loading.get(file) ?? (file.endsWith('.css') ? stylesheet(href) : import(href)));
    await loading.get(file)?.catch(() => {
      throw new Error(`${file} could not be loaded from the gateway. Reload the page.`);
    });
  }
}
