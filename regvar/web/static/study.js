// The Study page: the demo for anyone, and the owner's forms. The secret stays in this page's memory.

let secret = "";

const asOwner = (body) => ({ body, headers: { "X-Owner-Secret": encodeURIComponent(secret) } });
const ownerCall = (action, body = {}) => call(`api/study/owner/${action}`, asOwner(body));
const query = () => ({ study: $("studies").value, include: $("include").value });
const planFields = () => [...$("create").querySelectorAll("[name]")];
const rateLink = (study) => new URL(`rate?study=${study}`, location.href).href;

// Runs a form's work, and shows beside its buttons the wait, then the work's own words or the refusal.
function onSubmit(id, waiting, work) {
  const form = $(id);
  const status = form.querySelector("[role=status]");
  const show = (text, className) => Object.assign(status, { textContent: text, className });
  const disable = (disabled) => form.querySelectorAll("button").forEach((node) => (node.disabled = disabled));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    disable(true);
    show(waiting, "muted");
    await work(event.submitter).then((text) => show(text ?? "", "muted"), (error) => show(error.message, "error"));
    disable(false);
  });
}

function fillCreateForm({ methods, defaults, ranges }) {
  for (const field of planFields()) {
    field[field.type === "checkbox" ? "checked" : "value"] = defaults[field.name] ?? "";
    if (field.name in ranges) [field.min, field.max] = ranges[field.name];
  }
  const boxes = Object.entries(methods).map(([name, description]) => {
    const box = html("input", { type: "checkbox", value: name });
    box.checked = defaults.methods.includes(name);
    return html("label", {}, box, ` ${name} `, html("span", { class: "muted" }, description));
  });
  $("methods").replaceChildren(...boxes);
}

function plan() {
  const read = (field) => (field.type === "checkbox" ? field.checked : field.type === "number" ? field.valueAsNumber : field.value);
  const methods = [...$("methods").querySelectorAll(":checked")].map((box) => box.value);
  return { ...Object.fromEntries(planFields().map((field) => [field.name, read(field)])), methods }; // NaN is sent as null
}

const upload = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Refusal(`${file.name} cannot be read. Choose it again.`));
    reader.readAsDataURL(file);
  });

function listStudies(studies, current = studies[0]?.id) {
  const options = studies.map(({ id, title }) => html("option", { value: id }, `${title} (${id})`));
  $("studies").replaceChildren(html("option", { value: "", hidden: "" }, "Open a study"), ...options);
  $("studies").hidden = $("new").hidden = !studies.length;
  show(current);
}

// A study, or without one the form that creates one.
function show(study) {
  $("studies").value = study ?? "";
  $("create").hidden = Boolean(study);
  $("detail").hidden = !study;
  for (const id of ["links", "report"]) $(id).replaceChildren();
  if (study) $("refresh").requestSubmit();
}

function copyable(name, value) {
  const copier = button("Copy", () => copy(value, copier));
  return html("div", { class: "row" }, html("label", { class: "field" }, name, html("input", { readonly: "", value })), copier);
}

async function drawReport() {
  const asked = query();
  const { code, sections } = await ownerCall("report", asked);
  if (JSON.stringify(asked) !== JSON.stringify(query())) return;
  $("links").replaceChildren(
    copyable("Link for anyone", rateLink(asked.study)),
    copyable("Link for Prolific", `${rateLink(asked.study)}&PROLIFIC_PID={{%PROLIFIC_PID%}}`),
    copyable("Completion code", code),
  );
  const drawn = sections.map(({ title, note, header, rows }) =>
    html("section", {}, html("h2", {}, title), rows.length ? table(header, rows) : null, html("p", rows.length ? { class: "muted" } : {}, note)),
  );
  $("report").replaceChildren(...drawn);
}

onSubmit("demo", "Preparing the sentences…", async () => location.assign(rateLink((await call("api/study/demo", { body: {} })).study)));

onSubmit("sign-in", "Checking…", async () => {
  secret = $("secret").value.trim();
  const listing = await ownerCall("studies");
  $("doors").hidden = true;
  $("owner").hidden = false;
  fillCreateForm(listing);
  listStudies(listing.studies);
});

onSubmit("create", "Writing the items. Allow about a second for every five sources…", async () => {
  const [file] = await Promise.all([...$("file").files].map(upload));
  const outputs = await Promise.all([...$("outputs").files].map(upload));
  const columns = { text_column: $("text-column").value, label_column: $("label-column").value };
  const { study } = await ownerCall("create", { plan: plan(), file, outputs, ...columns });
  listStudies((await ownerCall("studies")).studies, study);
});

onSubmit("refresh", "Loading…", drawReport);

onSubmit("export", "Exporting…", ({ value: format }) => {
  const body = { ...query(), table: $("table").value, format, real_ids: $("real-ids").checked };
  return download("api/study/owner/export", `${body.study}-${body.table}.${format}`, asOwner(body));
});

onSubmit("erase", "", async () => {
  const rater = $("rater").value;
  if (!confirm(`Erase the id and answers of ${rater} for good?`)) return null;
  const { erased } = await ownerCall("erase", { ...query(), rater });
  $("erase").reset();
  await drawReport();
  return `Erased ${erased}. Remove them from any export that you have made.`;
});

$("studies").addEventListener("change", () => show($("studies").value));
$("include").addEventListener("change", () => $("refresh").requestSubmit());
$("new").addEventListener("click", () => show(null));
$("sign-out").addEventListener("click", () => (($("secret").value = ""), location.reload()));

call("api/study/status").then(({ storage_problem, owner_problem }) => {
  $("storage-problem").textContent = storage_problem ?? "";
  $("demo").querySelector("button").disabled = Boolean(storage_problem);
  $("sign-in").hidden = Boolean(owner_problem);
  if (owner_problem) $("owner-hint").textContent = owner_problem;
});
