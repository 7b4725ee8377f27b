export const LOST = "The connection to the caption server is lost. Check that it runs, and start again.";
const MOST_UNSENT_SECONDS = 15;

// One conversation with /v1/listen. Samples wait until the connection is open.
export class Stream {
  #socket = new WebSocket(new URL("v1/listen", location.href.replace(/^http/, "ws")));
  #waiting = [];
  #mostUnsent;
  #fail;

  constructor(settings, onMessage, onFailure) {
    this.#mostUnsent = 2 * settings.sample_rate * MOST_UNSENT_SECONDS;
    this.#fail = (cause) => {
      this.abandon();
      onFailure(cause);
    };
    this.#waiting.push(JSON.stringify({ type: "start", ...settings }));
    this.#socket.onopen = () => this.#waiting.splice(0).forEach((data) => this.#socket.send(data));
    this.#socket.onclose = () => this.#fail(LOST);
    this.#socket.onmessage = (event) => {
      const message = JSON.parse(event.data);
      if (message.type === "error") return this.#fail(`Captions have stopped: ${message.message}.`);
      if (message.type === "done") this.abandon();
      onMessage(message);
    };
  }

  send(data) {
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#waiting.push(data);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
    // A dead network gives no error for minutes, while the reader would think that nobody speaks.
    const unsent = this.#socket.bufferedAmount + this.#waiting.length * (data.byteLength ?? 0);
    if (unsent > this.#mostUnsent) this.#fail(LOST);
  }

  // The last words still arrive.
  finish() {
    this.send(JSON.stringify({ type: "stop" }));
  }

  abandon() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }
}
