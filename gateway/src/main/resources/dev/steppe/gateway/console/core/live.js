// Keeps a page's reads current.
//
// The event stream only signals that something changed. At the first event the page disconnects, waits, reloads its
// data, and subscribes from the index taken before the reload. So no change is missed, and a burst costs a few reads.

import { abandonReads, asFailure, getStream, request, v1 } from './api.js';
import { isPermanent, Resource } from './resource.js';
import { redraw } from './screen.js';

const MIN_DELAY_MS = 250;
const MAX_DELAY_MS = 5_000;

/** A page waits this many times as long as its reads took, so a large or busy cluster is asked less often. */
const DELAY_FACTOR = 4;

/** A page reloads at least this often, since some changes have no event and "2m ago" goes stale. */
const MAX_IDLE_MS = 15_000;
const POLL_MS = 3_000;

/** A frozen cluster closes no connection, so only a call that gets no answer shows it. A gateway waits 5 s for a leader. */
const PROBE_TIMEOUT_MS = 8_000;

/**
 * Waits for a time, or until the signal aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener('abort', wake);
  });
}

let waiting = new AbortController();

/** Skips the wait before the next reload, so that users see at once what they have just done. */
export const reloadNow = () => waiting.abort();

/**
 * A hidden tab makes no requests, and so holds none of the six connections that a browser allows to one host.
 * @param {AbortSignal} signal
 */
export async function untilVisible(signal) {
  while (document.hidden && !signal.aborted) {
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  }
}

/**
 * Runs `work` with a signal that also ends when the tab is hidden.
 * @template T
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<T>} work
 */
export async function whileVisible(signal, work) {
  const done = new AbortController();
  document.addEventListener('visibilitychange', () => done.abort(), { signal: done.signal });
  try {
    return await work(AbortSignal.any([signal, done.signal]));
  } finally {
    done.abort();
  }
}

/** A heartbeat is `{}`, and anything else has a quotation mark. @param {Uint8Array} bytes */
const isHeartbeat = (bytes) => !bytes.includes('"'.charCodeAt(0));

/** The resources of one page, and the loop that reloads them. It starts when the page opens, and stops when it closes. */
export class LiveData {
  /** @type {'live' | 'polling' | 'leaderless' | 'offline'} */
  status = 'live';
  leader = '';

  /** @type {Map<string, Resource<unknown>>} */
  #resources = new Map();
  /** @type {Map<string, Resource<unknown>>} */
  #inherited = new Map();
  /** @type {() => {topic: string[], namespace?: string}} */
  #subscription = () => ({ topic: [] });
  #stopped = new AbortController();

  /** Ends when the user leaves the page. */
  get signal() {
    return this.#stopped.signal;
  }

  /** Shows what another tab of the same page had read, until this one has its own answers. @param {LiveData} other */
  inherit(other) {
    this.#inherited = other.#resources;
  }

  /**
   * Reads now, and again after every event.
   * @template T @param {string} name @param {() => Promise<T>} load @returns {Resource<T>}
   */
  read(name, load) {
    const resource = new Resource(load);
    resource.value = /** @type {T | undefined} */ (this.#inherited.get(name)?.value);
    this.#resources.set(name, resource);
    return resource;
  }

  /**
   * Reloads at intervals, for data that has no events, such as a task's memory use.
   * @template T
   * @param {() => Promise<T>} load
   * @param {AbortSignal} [until] ends it sooner than the page does
   */
  poll(load, until) {
    const signal = until ? AbortSignal.any([this.signal, until]) : this.signal;
    const resource = new Resource(load);
    (async () => {
      while (!signal.aborted) {
        const began = performance.now();
        await resource.refresh();
        await sleep(Math.max(POLL_MS, (performance.now() - began) * DELAY_FACTOR), signal);
        await untilVisible(signal);
      }
    })();
    return resource;
  }

  /**
   * Reads once, and then again only while the last try failed in a way that may pass.
   * @template T
   * @param {() => Promise<T>} load
   */
  once(load) {
    const resource = new Resource(load);
    (async () => {
      await resource.refresh();
      while (!this.signal.aborted) {
        if (resource.error && !isPermanent(resource.error)) {
          await resource.refresh();
        }
        await sleep(POLL_MS, this.signal);
      }
    })();
    return resource;
  }

  /** @param {() => {topic: string[], namespace?: string}} subscription asked after each round of reads */
  follow(subscription) {
    this.#subscription = subscription;
  }

  refresh() {
    return Promise.all([...this.#resources.values()].map((resource) => resource.refresh()));
  }

  async start() {
    this.#watch();
    let quiet = false;
    let tried = false;
    while (!this.signal.aborted) {
      waiting = new AbortController();
      const signal = AbortSignal.any([this.signal, waiting.signal]);
      const began = performance.now();
      const index = await this.#newestIndex();
      if (this.signal.aborted) {
        return;
      }
      // Without a leader most reads only hang, so they are tried once, in case this scheduler still answers them.
      if (this.leader || !tried) {
        await this.refresh();
      }
      tried = !this.leader;
      const delay = Math.min(MAX_DELAY_MS, Math.max(MIN_DELAY_MS, (performance.now() - began) * DELAY_FACTOR));
      const retry = !this.leader || [...this.#resources.values()].some(({ error }) => error && !isPermanent(error));
      // The scheduler reuses its census of health for a moment, so the read that follows a change may predate it.
      const idle = quiet ? MAX_IDLE_MS : POLL_MS;
      const change = (/** @type {AbortSignal} */ shown) => (retry ? sleep(POLL_MS, shown) : Promise.race([this.#nextEvent(index, shown), sleep(idle, shown).then(() => (quiet = !shown.aborted))]));
      quiet = false;
      await Promise.all([sleep(delay, signal), whileVisible(signal, change)]);
      await untilVisible(this.signal);
    }
  }

  stop() {
    this.#stopped.abort();
  }

  /** Runs beside the loop of reads, which may be waiting for a whole minute. */
  async #watch() {
    while (!this.signal.aborted) {
      await sleep(POLL_MS, this.signal);
      await untilVisible(this.signal);
      const before = this.leader;
      if (!this.signal.aborted) {
        await this.#newestIndex();
      }
      if (this.leader !== before && !this.signal.aborted) {
        reloadNow();
      }
    }
  }

  async #newestIndex() {
    try {
      const response = await request(v1`/status/leader`, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
      this.leader = await response.json();
      this.#report(!this.leader ? 'leaderless' : this.status === 'polling' ? 'polling' : 'live');
      return Number(response.headers.get('X-Nomad-Index'));
    } catch (error) {
      if (!asFailure(error).status) {
        abandonReads();
      }
      this.leader = '';
      this.#report(asFailure(error).status === 503 ? 'leaderless' : 'offline');
      return 0;
    }
  }

  /** @param {number} index @param {AbortSignal} signal */
  async #nextEvent(index, signal) {
    const query = { namespace: '*', ...this.#subscription(), index: index + 1 };
    if (!query.topic.length) {
      return sleep(POLL_MS, signal);
    }
    try {
      const stream = (await getStream(v1`/event/stream`, query, signal)).getReader();
      this.#report(this.leader ? 'live' : this.status);
      let chunk;
      do {
        chunk = await stream.read();
      } while (!chunk.done && isHeartbeat(chunk.value));
    } catch (error) {
      if (asFailure(error).status && !signal.aborted) {
        this.#report('polling');
        await sleep(POLL_MS, signal);
      }
    }
  }

  /** @param {LiveData['status']} status */
  #report(status) {
    if (status !== this.status) {
      this.status = status;
      redraw();
    }
  }
}
