// What each job shows when it is done.

const FORMATS = { xlsx: "Excel", csv: "CSV", tsv: "TSV", jsonl: "JSON Lines", parquet: "Parquet" };
const LOSSES = { ext: "extreme head", bulk: "bulk head", plain: "plain MLP", discriminator: "discriminator" };
const count = (number) => number.toLocaleString("en");
const note = (...content) => html("p", { class: "muted" }, ...content);
const folded = (title, open, ...content) => html("details", open ? { open: "" } : {}, html("summary", {}, title), ...content);

// A button that saves `path()` from the server, and says so if it cannot.
function saver(name, path, primary) {
  const error = html("p", { class: "error", role: "alert" });
  const node = button(name, async () => {
    node.disabled = true;
    error.textContent = "";
    await saving; // so that the file holds every tick made so far
    const stem = workspace.preview.name.replace(/\.[^.]*$/, "");
    await download(`api/data/${path()}`, `${stem}-${path()}`, keyed()).catch((refusal) => (error.textContent = refusal.message));
    node.disabled = false;
  });
  node.classList.toggle("primary", Boolean(primary));
  return [node, error];
}

function tableSaver(name, stem) {
  const format = html("select", { "aria-label": "Format" }, ...Object.entries(FORMATS).map(([value, text]) => html("option", { value }, text)));
  const own = workspace.preview.name.toLowerCase().split(".").at(-1);
  format.value = Object.hasOwn(FORMATS, own) ? own : "csv";
  const [node, error] = saver(name, () => `${stem}.${format.value}`, true);
  return [node, format, error];
}

function showLosses({ curves, stage }) {
  $("losses").hidden = curves.length < 2;
  if (curves.length < 2) return;
  const series = Object.fromEntries(Object.entries(LOSSES).map(([key, name]) => [name, curves.map((point) => [point.step, Math.max(point[key], 1e-3)])]));
  $("losses").replaceChildren(html("h3", {}, `Losses: ${stage === "Orthrus" ? "all rows" : stage.toLowerCase()}`), ...linePlot(series, { title: "step" }, { title: "loss", log: true }));
}

function tailFigure(tail) {
  const title = html("h3", {}, "The tail against the prior");
  if (!tail) return html("figure", {}, title, note("There are too few rows to show a tail."));
  const curve = (name) => tail[name].map((norm, i) => [norm, tail.share_above[i]]);
  const series = { calibrated: curve("calibrated"), "before calibration": curve("raw"), prior: curve("prior") };
  const { raw, calibrated } = tail.hill_alpha;
  const caption = `Hill's α is ${calibrated ?? "undefined"}, and ${raw ?? "undefined"} before calibration. The prior's is 1, and calibration makes the norms follow it by construction.`;
  return html("figure", {}, title, ...linePlot(series, { title: "norm", log: true }, { title: "share of held-out rows above", log: true }), note(caption));
}

const RESULTS = {
  augment: (report) => [
    html("h2", {}, html("span", { class: "step" }, "3"), "Review and download"),
    html("p", { id: "summary" }, `${report.summary} ${report.capped}`),
    html("div", { class: "row" }, ...tableSaver("Download", "augmented"), ...saver("Save the report", () => "report.json"), html("span", { id: "kept", class: "muted", role: "status" })),
    note("When you split the file for testing, keep rows with the same source_row together. Otherwise a paraphrase of a test row is trained on, and the score is too high."),
    report.label_column === null ? null : folded("By label", false, table(["Label", "Rows", "Covered", "Made", "Wanted"], Object.entries(report.labels).map(([name, counts]) => [name, ...Object.values(counts).map(count)]))),
    report.reasons.length ? folded(`Rows with fewer than ${report.n} new rows`, !report.made, table(["Reason", "Count", "Rows, counted from 1 under the header"], report.reasons.map(([reason, rows, numbers]) => [reason, count(rows), numbers]))) : null,
    reviewList(),
  ],
  evaluate: ({ verdict, note: method, sections }) => [
    html("h2", {}, "Does it help?"),
    html("p", { class: "verdict" }, verdict),
    ...sections.map(([title, header, rows], i) => folded(title, i === 0, table(header, rows))),
    note(`${method} The guard was fitted, and rows were added, inside each training fold alone.`),
  ],
  train: ({ accuracy, tail, suspects }) => [
    html("h2", {}, html("span", { class: "step" }, "3"), "Your model"),
    html("div", { class: "row" }, html("a", { class: "button primary", href: `explore#key=${workspace.key}` }, "Explore it on the sphere"), ...saver("Download the model", () => "model.zip")),
    html(
      "div",
      { class: "split" },
      html("figure", { id: "accuracy" }, html("h3", {}, "Held-out accuracy"), table(...accuracy), note("Each row is scored by a model that never saw it. The plain MLP reads the same encoder.")),
      tailFigure(tail),
    ),
    suspects.length
      ? folded(`Likely mislabelled rows: ${suspects.length}`, true, table(["Row", "Text", "Label", "Suggested"], suspects.map((row) => [count(row.row), row.text, row.label, `${row.suggested} (${clamp(Math.round(100 * row.probability), 1, 99)}%)`]), { id: "suspects" }))
      : note("No row looks mislabelled."),
  ],
  codes: ({ rows, labels }) => [
    html("h2", {}, "Codes"),
    html("p", {}, `The text, label, region, norm and z of ${count(rows)} rows, from a model with the labels ${labels.slice(0, 6).join(", ")}${labels.length > 6 ? ", …" : "."}`),
    html("div", { class: "row" }, ...tableSaver("Download the codes", "codes")),
  ],
};
