// The page's two calls to the server.

const API = `${(window.gradio_config?.root ?? location.origin).replace(/\/$/, "")}/gradio_api`;

const post = (path, sentence) => call(`${API}/${path}`, { body: { data: [sentence] } });

async function fetchReading(sentence) {
  return (await post("run/read", sentence)).data[0];
}

async function fetchParaphrases(sentence) {
  const { event_id } = await post("call/sweep", sentence); // waits its turn in the queue
  const events = await (await request(`${API}/call/sweep/${event_id}`)).text();
  const result = events.match(/(?:^|\n)event: complete\ndata: ([^\n]*)/);
  if (!result) throw new Refusal(BUSY);
  return JSON.parse(result[1])[0];
}

// Keeps one request in flight, and only the newest waiting. A reply to an earlier question is dropped.
function latestOnly(send, onReply, onFailure) {
  let wanted = null;
  let running = false;
  let timer;

  async function run() {
    if (running) return;
    running = true;
    while (wanted?.due) {
      const asked = wanted;
      const [handle, value] = await send(asked.sentence).then(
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
