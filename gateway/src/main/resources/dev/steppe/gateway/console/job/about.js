// What a job's `ui` block says about it.

import { card } from '../components/layout.js';
import { h } from '../core/dom.js';

/**
 * Any other scheme, such as `javascript:`, would let a job's author act with the reader's token.
 * @param {{Label: string, URL: string}} link
 */
function linkOrText({ Label, URL }) {
  return /^https?:\/\//i.test(URL)
    ? h('a.button', { href: URL, title: URL, target: '_blank', rel: 'noopener noreferrer' }, Label)
    : h('span.muted', `${Label}: ${URL}`);
}

/** @param {Api.Job} job */
export function aboutCard({ UI }) {
  return Boolean(UI?.Description || UI?.Links?.length)
    && card({ id: 'about', title: 'About', aside: UI?.Links?.map(linkOrText) }, UI?.Description && h('p.job-description', UI.Description.trim()));
}
