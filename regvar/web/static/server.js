// The page's two calls to the server.

const API = `${window.gradio_config?.root.replace(/\/$/, "") ?? "."}/api/explore`;
const post = (path, body, signal) => request(`${API}/${path}`, { body, signal, headers: opening.key && { "X-Regvar-Key": opening.key } });
const reasonFor = (error) => (error instanceof Refusal ? error.message : UNREACHABLE);

// Keeps one request in flight, and only the newest waiting. A reply to an earlier sentence is dropped.
function createReader(onReading, onFailure) {
  let wanted = null;
  let running = false;
  let timer;

  async function run() {
    if (running) return;
    running = true;
    while (wanted?.due) {
      const asked = wanted;
      const reply = post("read", { sentence: asked.sentence }).then((response) => response.json());
      const [handle, value] = await reply.then((reading) => [onReading, reading], (error) => [onFailure, reasonFor(error)]);
      if (wanted === asked) {
        wanted = null;
        handle(value);
      }
    }
    running = false;
  }

  return {
    ask(sentence, delay) {
      clearTimeout(timer);
      const asked = (wanted = { sentence, due: false });
      timer = setTimeout(() => ((asked.due = true), run()), delay);
    },
    cancel() {
      clearTimeout(timer);
      wanted = null;
    },
  };
}

// One request brings the whole grid, a line at a time, the λ under the slider first. Cancelling frees the server too.
function createWriter(firstLambda, onColumns, onFailure) {
  let controller;
  let timer;

  async function run(sentence, signal) {
    const lines = (await post("sweep", { sentence, first: firstLambda() }, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", part; !(part = await lines.read()).done && !signal.aborted; ) {
      const whole = (rest + part.value).split("\n");
      rest = whole.pop();
      for (const line of whole) onColumns(JSON.parse(line));
    }
  }

  return {
    ask(sentence, delay) {
      this.cancel();
      const { signal } = (controller = new AbortController());
      timer = setTimeout(() => run(sentence, signal).catch((error) => signal.aborted || onFailure(reasonFor(error))), delay);
    },
    cancel() {
      clearTimeout(timer);
      controller?.abort();
    },
  };
}
