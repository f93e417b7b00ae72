// What is being typed. A job file may hold secrets, so a draft stays in its tab's session storage, and goes at sign-out.

import { toast } from '../components/toast.js';
import { currentLocation } from '../core/router.js';

const PREFIX = 'steppe.draft ';

/**
 * @typedef {object} Draft
 * @property {string} source
 * @property {string} variables
 * @property {string} namespace
 * @property {{version: number, createIndex: number, counts: Record<string, number>}} [opened] for an edit: the job's version then, and its text's counts
 */

/** @param {string} job the empty string for a new job @param {string} namespace */
const keyOf = (job, namespace) => PREFIX + JSON.stringify([currentLocation().region, namespace, job]);

/** @param {string} job @param {string} namespace @returns {Draft | null} */
export const storedDraft = (job, namespace) => JSON.parse(sessionStorage.getItem(keyOf(job, namespace)) ?? 'null');

/** @param {string} job @param {string} namespace @param {Draft} draft */
export function storeDraft(job, namespace, draft) {
  try {
    sessionStorage.setItem(keyOf(job, namespace), JSON.stringify(draft));
  } catch {
    forgetDraft(job, namespace);
    toast('This text is too large for the browser to keep through a reload.');
  }
}

/** @param {string} job @param {string} namespace */
export const forgetDraft = (job, namespace) => sessionStorage.removeItem(keyOf(job, namespace));

export const forgetDrafts = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).forEach((key) => sessionStorage.removeItem(key));
