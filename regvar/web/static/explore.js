// The page's state, and how typing, sliding and clicking change it. Only a new sentence calls the server.

const TYPING_PAUSE = 120; // ms before a verdict is asked for
const WRITING_PAUSE = 350; // and then before paraphrases, which cost more
const PROMPT = "Type a sentence, or pick one of the examples.";
const NOTES = {
  "no clear sentiment": ["No clear sentiment", "This reads as a fact, a question or noise, so it gets no label."],
  "not English": ["Not English", "The model reads English only, so this gets no label."],
};

const state = {
  reading: opening.reading,
  message: null, // shown in place of a verdict
  paraphrases: opening.paraphrases, // a list for each place in the grid that has come
  failure: null, // why the others will not
  typed: false,
};
const sphere = createSphere((sentence) => load(sentence));
const markNorm = normChart();
let markHeads;

const stop = () => Number($("lambda").value);
const lambda = () => opening.stops[stop()];
const nearestIndex = (values, target) =>
  values.reduce((best, value, i) => (Math.abs(Math.log(value / target)) < Math.abs(Math.log(values[best] / target)) ? i : best), 0);
const gridColumn = () => nearestIndex([1, ...opening.grid], lambda()) - 1;

function showVerdict() {
  const { reading, message } = state;
  $("explore").setAttribute("style", tint(reading && !reading.note ? reading.label : null));
  if (!reading) {
    $("verdict").replaceChildren(html("p", { class: "message" }, message));
  } else if (reading.note) {
    const [title, reason] = NOTES[reading.note];
    $("verdict").replaceChildren(html("strong", { class: "withheld" }, title), html("p", {}, reason));
  } else {
    $("verdict").replaceChildren(
      html("strong", { class: "label" }, reading.label),
      html("span", { class: `pill ${region(reading)}` }, region(reading)),
      html("p", {}, `${formatShare(reading.probability)} confident. Stronger than ${formatShare(reading.percentile)} of ${opening.population}.`),
    );
  }
}

function holdingCaption(reading, lam) {
  if (reading.note) return "There is no label to hold.";
  const now = reading.steps[stop()];
  const crossing = opening.stops[reading.steps.findIndex((step) => step.extreme)];
  const verdict = now.label === reading.label ? `Still ${now.label} at λ = ${lam}.` : `It turned ${now.label} by λ = ${lam}.`;
  if (now.extreme) {
    const since = reading.extreme ? "" : ` It crossed the threshold by λ = ${crossing}.`;
    return `${verdict}${since} The extreme head reads only the angle, so its line is flat.`;
  }
  return `${verdict} The bulk head decides here, and it may drift.${crossing ? ` From λ = ${crossing} the flat extreme head takes over.` : ""}`;
}

function paraphraseItem(paraphrase) {
  const words = markedWords(paraphrase.pieces);
  const label = state.reading.note ? null : html("b", { style: tint(paraphrase.label) }, paraphrase.label);
  const facts = html("small", {}, label, `norm ${formatNorm(paraphrase.norm)} · ${region(paraphrase)}`);
  return html("li", { class: "paraphrase" }, html("span", { class: "text", dir: "auto" }, ...words), facts);
}

let listed; // what the list shows now, so that a screen reader hears it only when it changes
function showParaphrases() {
  const { reading, paraphrases } = state;
  const column = gridColumn();
  let content;
  if (!reading) content = "Paraphrases of your sentence will appear here.";
  else if (reading.note === "not English") content = "Paraphrases are written for English only.";
  else if (column < 0) content = "At λ = 1 the code is unchanged: it describes your own sentence. Slide right.";
  else if (!paraphrases[column]) content = state.failure ?? "Writing…";
  else if (paraphrases[column].length) content = paraphrases[column];
  else content = `No paraphrase passed the guard${Object.values(paraphrases).some((list) => list.length) ? " here. Try another λ." : "."}`;

  const found = Array.isArray(content) ? content : [];
  $("grid-value").textContent = found.length ? `for λ = ${opening.grid[column]}` : "";
  sphere.show({ paraphrases: found });
  if (content === listed) return;
  listed = content;
  const notice = html("li", { class: content === "Writing…" ? "notice waiting" : "notice" }, found.length ? null : content);
  $("paraphrases").replaceChildren(...(found.length ? found.map(paraphraseItem) : [notice]));
}

function showDilation() {
  const { reading } = state;
  const lam = lambda();
  $("lambda-value").textContent = `λ = ${lam}`;
  $("lambda").setAttribute("aria-valuetext", `lambda ${lam}`);
  $("lambda").style.setProperty("--filled", `${(100 * stop()) / (opening.stops.length - 1)}%`);
  $("norm-value").textContent = reading ? `${formatNorm(reading.norm)} × ${lam} = ${formatNorm(lam * reading.norm)}` : "";
  $("heads-value").textContent = reading && !reading.note ? `confidence in ${reading.label}` : "";
  $("heads-caption").textContent = reading ? holdingCaption(reading, lam) : "";
  markNorm(reading, lam);
  markHeads(stop());
  sphere.show({ reading, lam });
  showParaphrases();
}

function update(changes) {
  Object.assign(state, changes);
  $("explore").classList.remove("stale");
  markHeads = headsChart(state.reading?.note ? null : state.reading);
  showVerdict();
  showDilation();
  resetExtras();
}

const writer = createWriter(
  () => opening.grid[Math.max(gridColumn(), 0)],
  (columns) => (Object.assign(state.paraphrases, columns), showParaphrases()),
  (failure) => ((state.failure = failure), showParaphrases()),
);
const reader = createReader(
  (reading) => {
    update({ reading, paraphrases: {}, failure: null });
    if (reading.note !== "not English") writer.ask(reading.text, state.typed ? WRITING_PAUSE : 0);
  },
  (message) => update({ reading: null, message }),
);

function sentenceChanged(typed) {
  const sentence = $("sentence").value.trim().toWellFormed();
  state.typed = typed;
  writer.cancel();
  reader.cancel();
  if (!sentence) return update({ reading: null, message: PROMPT });
  $("explore").classList.add("stale");
  reader.ask(sentence, typed ? TYPING_PAUSE : 0);
}

// The link keeps the sentence after the #, which browsers never send to a server.
function rememberInLink() {
  history.replaceState(null, "", `#${new URLSearchParams({ ...(opening.key && { key: opening.key }), text: $("sentence").value, lam: lambda() })}`);
}

function load(sentence) {
  $("sentence").value = sentence;
  sentenceChanged(false);
  rememberInLink();
}

function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const lam = Number(link.get("lam"));
  $("lambda").value = nearestIndex(opening.stops, lam >= 1 ? Math.min(lam, 20) : opening.lam);
  $("sentence").value = link.get("text") ?? opening.reading.text;
  reader.cancel();
  writer.cancel();
  if ($("sentence").value === opening.reading.text) return update({ reading: opening.reading, paraphrases: opening.paraphrases });
  update({ reading: null, message: "Reading…" });
  sentenceChanged(false);
}

function addFixedParts() {
  const { stops, labels } = opening;
  $("tools").before($("tagline"));
  $("tools").prepend($("open-how"), $("copy-link"));
  $("lambda").max = stops.length - 1;
  $("ticks").append(...[1, ...opening.grid].map((lam) => html("span", { style: `left: ${(100 * stops.indexOf(lam)) / (stops.length - 1)}%` }, `${lam}`)));
  $("chips").append(...opening.chips.map((sentence) => button(sentence, () => load(sentence))));
  $("kappa").textContent = formatShare(opening.kappa);
  $("norm-caption").textContent = "The curve is the heavy-tailed law that norms are made to follow, on a log axis.";
  for (const node of element.querySelectorAll(".dim")) node.textContent = opening.dim;

  const key = (kind, name, style = "") => html("span", {}, html("i", { class: kind, style }), name);
  const colours = labels.length <= PALETTE_SIZE ? labels.map((label) => key("swatch", label, tint(label))) : [];
  $("legend").append(...colours, key("filled", "extreme"), key("hollow", "bulk"), key("diamond", "paraphrase"));

  const maps = Object.keys(opening.reading.at);
  const choose = (map) => {
    maps.forEach((name, i) => $("maps").children[i].setAttribute("aria-pressed", name === map));
    sphere.show({ map });
  };
  $("maps").append(...maps.map((map) => button({ linear: "Linear", umap: "UMAP" }[map], () => choose(map))));
  $("maps").hidden = maps.length < 2;
  choose("linear");
}

let linkTimer;
$("explore").addEventListener("input", () => {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(rememberInLink, 300); // browsers limit how often the address may change
});
$("sentence").addEventListener("input", () => sentenceChanged(true));
$("lambda").addEventListener("input", showDilation);
$("find").addEventListener("click", sphere.turnToVisitor);
$("copy-link").addEventListener("click", () => (rememberInLink(), copy(location.href, $("copy-link"))));
$("open-how").addEventListener("click", () => $("how").showModal());
for (const dialog of [$("how"), $("compare")]) dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
window.addEventListener("hashchange", followLink);

addFixedParts();
sphere.show({ reading: opening.reading });
sphere.turnToVisitor();
followLink();
