import { redraw } from '../core/screen.js';
import { notice } from './layout.js';

/** Something that the user set off: it runs once at a time, and keeps its failure to show. */
export class Action {
  busy = false;

  /** @type {Error | undefined} */
  error;

  /** @param {() => Promise<unknown>} work */
  async run(work) {
    if (this.busy) {
      return;
    }
    Object.assign(this, { busy: true, error: undefined });
    redraw();
    try {
      await work();
    } catch (error) {
      this.error = error;
    } finally {
      this.busy = false;
      redraw();
    }
  }

  failure() {
    return this.error && notice('bad', this.error.message);
  }
}
