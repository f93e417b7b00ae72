// Follows one log of a task.

import { getStream, request, v1 } from '../core/api.js';
import { fromBase64 } from '../core/format.js';

const TAIL_BYTES = 64 * 1024;

/** Enough to reach back to what was last seen, or else to fill the pane. */
const RESUME_BYTES = 512 * 1024;

/** The agent sends JSON objects back to back. They are flat, and only a task's name could put a brace in a string. */
const FRAME = /\s*\{(?:[^"}]|"[^"\\]*(?:\\.[^"\\]*)*")*\}/y;

/** @typedef {{id: string, task: string, type: string}} LogName */

/** @param {LogName} log */
export async function isEmpty({ id, task, type }) {
  const response = await request(v1`/client/fs/logs/${id}`, { query: { task, type, origin: 'end', offset: 1, plain: true } });
  return !(await response.text());
}

/** One log across connections: each goes on from where the last one ended. */
export class LogStream {
  /**
   * The number of the rotated file, and the offset in it, up to which text has been delivered.
   * @type {{file: number, offset: number} | undefined}
   */
  #seen;
  #decoder = new TextDecoder();

  /** @param {LogName} log @param {(text: string) => void} onText */
  constructor(log, onText) {
    this.log = log;
    this.onText = onText;
  }

  /**
   * @param {AbortSignal} signal
   * @param {() => void} onOpen
   * @returns {Promise<void>} settled when the log or the connection ends
   */
  async follow(signal, onOpen) {
    const { id, task, type } = this.log;
    const query = { task, type, follow: true, origin: 'end', offset: this.#seen ? RESUME_BYTES : TAIL_BYTES };
    const reader = (await getStream(v1`/client/fs/logs/${id}`, query, signal)).pipeThrough(new TextDecoderStream()).getReader();
    onOpen();
    let pending = '';
    for (let chunk = await reader.read(); !chunk.done && !signal.aborted; chunk = await reader.read()) {
      pending += chunk.value;
      let used = 0;
      FRAME.lastIndex = 0;
      for (let frame = FRAME.exec(pending); frame; frame = FRAME.exec(pending)) {
        used = FRAME.lastIndex;
        this.#deliver(JSON.parse(frame[0]));
      }
      pending = pending.slice(used);
    }
  }

  /** @param {{Data?: string, File?: string, Offset?: number}} frame its offset is that of the end of its data */
  #deliver({ Data = '', File = '', Offset = 0 }) {
    const data = fromBase64(Data);
    const file = Number(File.slice(File.lastIndexOf('.') + 1));
    const start = Offset - data.length;
    const seen = this.#seen ?? { file, offset: start };
    const expected = file === seen.file ? seen.offset : 0;
    if (!data.length || file < seen.file || Offset <= expected) {
      return;
    }
    if (start > expected) {
      this.onText('\n[Some of the log is left out here: it was written while this page was not following.]\n');
    }
    this.#seen = { file, offset: Offset };
    this.onText(this.#decoder.decode(data.subarray(Math.max(0, expected - start)), { stream: true }));
  }
}
