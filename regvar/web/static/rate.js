// The rater's page. The server holds every answer; this draws its view and repeats a call until it is confirmed.

const ID_PARAMETERS = ["PROLIFIC_PID", "rater", "workerId", "participantId"];
const PATIENCE_MS = 30_000;
const MESSAGES = {
  full: ["This study is full", "All of its sentences have been given to other people. Thank you for your interest."],
  erased: ["You have withdrawn", "Your answers have been erased."],
  declined: ["You have not joined", "Nothing was stored. You can close this page."],
  finished: ["Thank you", "All your answers are saved. This is your completion code:"],
};

const address = new URL(location.href);
const study = address.searchParams.get("study") ?? "";
const rater = ID_PARAMETERS.map((name) => address.searchParams.get(name)).find((id) => id !== null) ?? ownId();

let view = null;
let position = 0; // one past the last step is the screen between the parts
let busy = false;
let shownAt = 0;

// Without an id in the link, a browser makes one up and keeps it.
function ownId() {
  let id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  try {
    id = localStorage[`regvar-rater-${study}`] ??= id;
  } catch {
    address.searchParams.set("rater", id); // storage is blocked, so the address must survive a reload
    history.replaceState(null, "", address);
  }
  return id;
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const firstUnanswered = () => view.steps.filter((step) => step.revision).length;
const chosen = () => Object.fromEntries([...$("questions").querySelectorAll(":checked")].map((input) => [input.name, input.value]));

function say(text, failing = false) {
  $("status").textContent = text;
  $("status").classList.toggle("failing", failing);
}

// Repeats the call for as long as the fault is the network's or the server's.
async function persist(action, fields) {
  for (let delay = 500; ; delay = Math.min(2 * delay, 8000)) {
    const silence = pause(PATIENCE_MS).then(() => new Refusal(UNREACHABLE));
    const reply = call(`api/study/${action}`, { body: { study, rater, ...fields } }).catch((error) => error);
    const outcome = await Promise.race([reply, silence]);
    if (!(outcome instanceof Error)) return outcome;
    if ([400, 409, 413].includes(outcome.status)) throw outcome;
    if (view?.state === "rating") say("Not saved yet. Keep this page open: trying again…", true);
    else $("problem").textContent = `${outcome instanceof Refusal ? outcome.message : UNREACHABLE} This page keeps trying.`;
    await pause(delay * (0.5 + Math.random()));
  }
}

// Makes a call, then shows step `next`, or else the first without an answer.
async function act(action, fields = {}, next = null) {
  if (busy) return;
  busy = true;
  refresh();
  const saving = action === "save";
  say(saving ? "Saving…" : "");
  const before = view;
  try {
    view = await persist(action, fields);
    $("problem").textContent = "";
    say(saving ? "Saved" : "");
  } catch (error) {
    if (error.status === 409 && view) view = await persist("open").catch(() => view);
    $("problem").textContent = error.message;
    say("");
    next = null;
  }
  busy = false;
  if (view === before) return refresh(); // refused: the answer stays on screen
  if (view.steps) position = next ?? firstUnanswered();
  draw();
}

function draw() {
  const screen = view.state in MESSAGES ? "message" : view.state;
  for (const id of ["consent", "rating", "message"]) $(id).hidden = id !== screen;
  $("identity").textContent = `Your participant id: ${rater}`;
  ({ consent: drawConsent, rating: drawStep, message: drawMessage })[screen]();
  refresh();
}

function drawConsent() {
  $("consent-text").textContent = view.consent;
  const again = view.instructions.length > 1 ? " A second, shorter part asks one more question about them." : "";
  $("task").textContent = `${view.instructions[0]}\n\nThere are up to ${view.sentences} sentences.${again}`;
}

function drawMessage() {
  [$("headline").textContent, $("detail").textContent] = MESSAGES[view.state];
  $("code-box").hidden = !view.code;
  $("code").textContent = view.code ?? "";
}

function drawStep() {
  const step = view.steps[position];
  const parts = view.instructions.length;
  const part = parts > 1 ? `Part ${view.part} of ${parts} · ` : "";
  const last = view.part === parts && position === view.steps.length - 1;
  $("place").textContent = part + (step ? `${position + 1} of ${view.steps.length}` : "done");
  Object.assign($("progress"), { max: view.steps.length, value: firstUnanswered() });
  $("instructions").textContent = view.instructions[view.part - 1];
  $("original-box").hidden = !step?.original;
  $("original").textContent = step?.original ?? "";
  $("sentence-box").hidden = $("questions").hidden = !step;
  $("sentence").textContent = step?.text ?? "";
  $("between").hidden = Boolean(step);
  $("between").textContent = step ? "" : view.instructions[view.part];
  $("next").textContent = !step ? "Lock and go on" : last ? "Finish" : "Next";
  $("questions").replaceChildren(...(step ? questionFields(step) : []));
  $(step ? "sentence" : "between").focus();
  shownAt = performance.now();
}

function questionFields(step) {
  let key = 0;
  return view.questions.map(({ name, text, options }) => {
    const labels = options.map((value) => {
      const input = html("input", { type: "radio", name, value, autocomplete: "off" });
      input.checked = step.values[name] === value;
      return html("label", {}, input, html("kbd", { "aria-hidden": true }, `${++key}`), value);
    });
    return html("fieldset", {}, html("legend", {}, text), ...labels);
  });
}

// While a call is unconfirmed, the answer on screen stays the one that was sent.
function refresh() {
  const fields = [...$("questions").children];
  for (const field of fields) field.disabled = busy;
  $("agree").disabled = $("decline").disabled = busy;
  $("back").disabled = busy || position === 0;
  $("next").disabled = busy || Object.keys(chosen()).length < fields.length;
}

// Saves the answer on screen if it is complete and new, then moves.
function move(by) {
  const step = view.steps[position];
  if (!step && by > 0) return act("lock");
  const values = chosen();
  const complete = view.questions.every(({ name }) => values[name]);
  if (complete && (by > 0 || step.revision) && view.questions.some(({ name }) => values[name] !== step.values[name])) {
    const seconds = (performance.now() - shownAt) / 1000;
    return act("save", { token: step.token, revision: step.revision, values, seconds }, position + by);
  }
  position += by;
  say("");
  draw();
}

$("agree").addEventListener("click", () => act("consent"));
$("decline").addEventListener("click", () => ((view = { state: "declined" }), draw()));
$("back").addEventListener("click", () => move(-1));
$("next").addEventListener("click", () => move(1));
$("copy").addEventListener("click", () => copy(view.code, $("copy")));
$("questions").addEventListener("change", () => (say(""), refresh()));

document.addEventListener("keydown", (event) => {
  if (view?.state !== "rating" || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("button, summary")) return;
  const digit = event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1]; // by position: on some layouts digits need Shift
  const target = { Enter: $("next"), Backspace: $("back") }[event.key] ?? $("questions").querySelectorAll("input")[digit - 1];
  if (!target) return;
  event.preventDefault();
  target.click();
});
window.addEventListener("beforeunload", (event) => busy && view?.state === "rating" && event.preventDefault());

act("open");
