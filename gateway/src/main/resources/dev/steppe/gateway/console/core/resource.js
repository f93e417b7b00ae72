import { redraw } from './screen.js';

/**
 * Whether a retry would fail in the same way.
 * @param {Failure} error
 */
export const isPermanent = (error) => [400, 403, 404].includes(error.status ?? 0);

/**
 * The latest result of one API read. The value is kept through an outage, and dropped after a permanent error.
 * @template T
 */
export class Resource {
  /** @type {T | undefined} */
  value;

  /** @type {Failure | undefined} */
  error;

  #load;
  #latestRequest = 0;
  #latestReply = 0;

  /** @param {() => Promise<T>} load */
  constructor(load) {
    this.#load = load;
  }

  /** Starts afresh, for a question that has changed: no reply to the old one is shown. */
  reset() {
    Object.assign(this, { value: undefined, error: undefined });
    this.#latestReply = this.#latestRequest;
    return this.refresh();
  }

  /** Settles once the value is at least as new as this call. */
  async refresh() {
    const request = ++this.#latestRequest;
    const [value, error] = await this.#load().then(
      (result) => [result],
      (cause) => [isPermanent(cause) ? undefined : this.value, cause],
    );
    // Ignore the reply if a newer one is in.
    if (request > this.#latestReply) {
      this.#latestReply = request;
      Object.assign(this, { value, error });
      redraw();
    }
  }
}
