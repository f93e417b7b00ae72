// A command in a task, joined to a terminal over a WebSocket.

import { queryString, v1 } from '../core/api.js';
import { fromBase64, toBase64 } from '../core/format.js';
import { currentLocation } from '../core/router.js';
import { token } from '../core/token.js';

/** A message may be at most so long, and a paste may be longer. */
const INPUT_CHUNK = /[^]{1,4096}/gu;

/**
 * @param {{id: string, task: string, command: string[]}} target
 * @param {Xterm.Terminal} terminal
 * @param {AbortSignal} signal
 * @param {() => void} onOpen
 * @returns {Promise<string>} how the session ended
 */
export function runInTerminal({ id, task, command }, terminal, signal, onOpen) {
  const query = queryString({ task, command: JSON.stringify(command), tty: true, region: currentLocation().region });
  // A page cannot set a WebSocket's headers, and an address would end up in logs.
  const socket = new WebSocket(v1`/client/allocation/${id}/exec` + query, token() ? ['steppe.token', token()] : []);
  /** @param {object} message */
  const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
  const sendSize = () => send({ tty_size: { width: terminal.cols, height: terminal.rows } });
  const listeners = [
    terminal.onData((text) => text.match(INPUT_CHUNK)?.forEach((chunk) => send({ stdin: { data: toBase64(chunk) } }))),
    terminal.onResize(sendSize),
  ];
  let outcome = '';
  socket.onopen = () => {
    sendSize();
    onOpen();
  };
  socket.onmessage = (event) => {
    const { stdout, stderr, exited, result } = JSON.parse(event.data);
    terminal.write(fromBase64((stdout ?? stderr)?.data ?? ''));
    outcome = exited ? `The command exited with code ${result?.exit_code ?? 0}.` : outcome;
  };
  signal.addEventListener('abort', () => socket.close());
  return new Promise((resolve) => {
    socket.onclose = ({ reason }) => {
      listeners.forEach((listener) => listener.dispose());
      resolve(outcome || reason || (signal.aborted ? 'You closed the session.' : 'The connection was lost.'));
    };
  });
}
