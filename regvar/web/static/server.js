// The page's two calls to the server.

const API = `${(window.gradio_config?.root ?? location.origin).replace(/\/$/, "")}/gradio_api`;
const BUSY = "The server is busy. Try again in a moment.";
const UNREACHABLE = "The server cannot be reached. Try again in a moment.";

class Refusal extends Error {}

async function post(path, sentence) {
  const response = await fetch(`${API}/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ data: [sentence] }),
  });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.error ?? BUSY);
  return body;
}

async function fetchReading(sentence) {
  return (await post("run/read", sentence)).data[0];
}

async function fetchParaphrases(sentence) {
  const { event_id } = await post("call/sweep", sentence); // waits its turn in the queue
  const events = await (await fetch(`${API}/call/sweep/${event_id}`)).text();
  const result = events.match(/(?:^|\n)event: complete\ndata: ([^\n]*)/);
  if (!result) throw new Refusal(BUSY);
  return JSON.parse(result[1])[0];
}

// Keeps one request in flight, and only the newest waiting. A reply to an earlier question is dropped.
function latestOnly(request, onReply, onFailure) {
  let wanted = null;
  let running = false;
  let timer;

  async function run() {
    if (running) return;
    running = true;
    while (wanted?.due) {
      const asked = wanted;
      const [handle, value] = await request(asked.sentence).then(
        (reply) => [onReply, reply],
        (error) => [onFailure, error instanceof Refusal ? error.message : UNREACHABLE],
      );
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
