// Keeps a page's reads current.
//
// The event stream is used as a doorbell: at the first event the page hangs up, rests, reads again, and subscribes from
// the index that it had before reading. So it misses no change, and a burst of a million events costs it a few reads.

import { request, v1 } from './api.js';
import { isLasting, Resource } from './resource.js';
import { redraw } from './screen.js';

const SHORTEST_REST_MS = 250;
const LONGEST_REST_MS = 5_000;

/** A page rests this many times as long as its reads took, so a large or busy cluster is asked less often. */
const REST_FACTOR = 4;

/** Some changes make no event, and "2m ago" grows old by itself. */
const LONGEST_SILENCE_MS = 15_000;
const POLL_MS = 3_000;

/** Waits for a time, or until the signal. */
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

let resting = new AbortController();

/** Cuts a rest short, so that users see at once what they have just done. */
export const readAgain = () => resting.abort();

/** A hidden tab asks nothing, and so holds none of the six connections that a browser allows to one host. */
export async function untilVisible(signal) {
  while (document.hidden && !signal.aborted) {
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  }
}

/** Runs `work` with a signal that also ends when the tab is hidden. */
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

export class Live {
  /** @type {'live' | 'polling' | 'leaderless' | 'offline'} */
  status = 'live';
  leader = '';

  /** @type {Map<string, Resource<any>>} */
  #resources = new Map();
  #inherited = new Map();
  #subscription = () => ({ topic: [] });
  #stopped = new AbortController();

  /** Ends when the user leaves the page. */
  get signal() {
    return this.#stopped.signal;
  }

  /** Shows what another tab of the same page had read, until this one has its own answers. @param {Live} other */
  inherit(other) {
    this.#inherited = other.#resources;
  }

  /**
   * Reads now, and again after every event.
   * @template T @param {string} name @param {() => Promise<T>} load @returns {Resource<T>}
   */
  read(name, load) {
    const resource = new Resource(load);
    resource.value = this.#inherited.get(name)?.value;
    this.#resources.set(name, resource);
    return resource;
  }

  /** Reads what makes no events, such as a task's use of memory, at intervals. */
  poll(load) {
    const resource = new Resource(load);
    (async () => {
      while (!this.signal.aborted) {
        const began = performance.now();
        await resource.refresh();
        await sleep(Math.max(POLL_MS, (performance.now() - began) * REST_FACTOR), this.signal);
        await untilVisible(this.signal);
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
    while (!this.signal.aborted) {
      resting = new AbortController();
      const signal = AbortSignal.any([this.signal, resting.signal]);
      const began = performance.now();
      const index = await this.#newestIndex();
      if (this.signal.aborted) {
        return;
      }
      await this.refresh();
      const rest = Math.min(LONGEST_REST_MS, Math.max(SHORTEST_REST_MS, (performance.now() - began) * REST_FACTOR));
      const retry = !this.leader || [...this.#resources.values()].some(({ error }) => error && !isLasting(error));
      const change = (shown) => (retry ? sleep(POLL_MS, shown) : Promise.race([this.#nextEvent(index, shown), sleep(LONGEST_SILENCE_MS, shown)]));
      await Promise.all([sleep(rest, signal), whileVisible(signal, change)]);
      await untilVisible(this.signal);
    }
  }

  stop() {
    this.#stopped.abort();
  }

  async #newestIndex() {
    try {
      const response = await request(v1`/status/leader`);
      this.leader = await response.json();
      this.#report(!this.leader ? 'leaderless' : this.status === 'polling' ? 'polling' : 'live');
      return Number(response.headers.get('X-Nomad-Index'));
    } catch (error) {
      this.leader = '';
      this.#report(error.status === 503 ? 'leaderless' : 'offline');
      return 0;
    }
  }

  async #nextEvent(index, signal) {
    const query = { namespace: '*', ...this.#subscription(), index: index + 1 };
    if (!query.topic.length) {
      return sleep(LONGEST_SILENCE_MS, signal);
    }
    try {
      const stream = (await request(v1`/event/stream`, { query, signal })).body.getReader();
      this.#report('live');
      let chunk;
      do {
        chunk = await stream.read();
      } while (!chunk.done && isHeartbeat(chunk.value));
    } catch (error) {
      if (error.status && !signal.aborted) {
        this.#report('polling');
        await sleep(POLL_MS, signal);
      }
    }
  }

  #report(status) {
    if (status !== this.status) {
      this.status = status;
      redraw();
    }
  }
}
