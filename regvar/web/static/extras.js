// What Explore does only when asked: the other methods side by side, and the sentence with its angle turned.

let comparing;
async function compare() {
  const { reading } = state;
  const lam = opening.grid[Math.max(gridColumn(), 0)];
  const { signal } = (comparing = new AbortController());
  const rows = Object.entries(opening.methods).map(([method, [title, description]]) => {
    const [about, cell] = [html("small", {}, description), html("div", { class: "muted waiting" }, "Waiting…")];
    return { method, about, cell, cells: [html("div", {}, html("b", {}, title), about), cell] };
  });
  $("compared-source").textContent = reading.text;
  $("compared").replaceChildren(table(["Method", `Output at λ = ${lam}, where it has one`], rows.map((row) => row.cells)));
  $("compare").showModal();
  for (const { method, about, cell } of rows) {
    cell.textContent = "Writing… The first time, its model must load.";
    const reply = post("compare", { sentence: reading.text, lam, method }, signal).then((response) => response.json());
    const { output, details, failure } = await reply.catch((error) => ({ failure: reasonFor(error) }));
    if (signal.aborted) return;
    if (details) about.append(`: ${details}`);
    cell.className = output ? "" : "muted";
    if (!output) {
      cell.textContent = failure ?? "It wrote nothing for this sentence.";
      continue;
    }
    const guard = output.refusal ? html("span", { class: "refused" }, `the guard refuses it: ${output.refusal}`) : "passes the guard";
    const [text, facts] = paraphraseItem(output).children;
    facts.append(" · ", guard);
    cell.replaceChildren(text, facts);
  }
}

let turning;
function showTurned(on) {
  turning?.abort();
  $("turn").setAttribute("aria-pressed", on);
  $("turned").hidden = !on;
  sphere.show({ turned: null });
  if (!on) return;
  const { signal } = (turning = new AbortController());
  const show = (...content) => signal.aborted || $("turned").replaceChildren(...content);
  show(html("span", { class: "muted waiting" }, "Writing…"));
  post("steer", { sentence: state.reading.text }, signal)
    .then((response) => response.json())
    .then(({ output }) => {
      if (!output) return show("The decoder found no way to turn this sentence and keep its topic.");
      const [text, facts] = paraphraseItem(output).children;
      show(html("h3", {}, "Sentiment turned: not a paraphrase"), text, facts);
      if (!signal.aborted) sphere.show({ turned: output });
    })
    .catch((error) => show(reasonFor(error)));
}

function resetExtras() {
  showTurned(false);
  $("turn").hidden = !opening.steers;
  $("turn").disabled = !state.reading || Boolean(state.reading.note);
  $("open-compare").disabled = !state.reading || state.reading.note === "not English";
}

$("open-compare").addEventListener("click", compare);
$("compare").addEventListener("close", () => comparing.abort());
$("turn").addEventListener("click", () => showTurned($("turned").hidden));
