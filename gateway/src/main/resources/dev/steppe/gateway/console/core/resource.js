import { redraw } from './screen.js';

/** Whether asking again would get the same refusal. */
export const isLasting = (error) => [400, 403, 404].includes(error.status);

/**
 * The latest answer to one read. It keeps its value through an outage, but not once the thing is gone or forbidden.
 * @template T
 */
export class Resource {
  /** @type {T | undefined} */
  value;

  /** @type {import('./api.js').ApiError | undefined} */
  error;

  #load;
  #turn = 0;

  /** @param {() => Promise<T>} load */
  constructor(load) {
    this.#load = load;
  }

  async refresh() {
    const turn = ++this.#turn;
    const [value, error] = await this.#load().then(
      (loaded) => [loaded],
      (failure) => [isLasting(failure) ? undefined : this.value, failure],
    );
    // An answer that was overtaken by a later question is dropped.
    if (turn === this.#turn) {
      Object.assign(this, { value, error });
      redraw();
    }
  }
}
