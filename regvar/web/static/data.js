// The Augment and Train pages. The server holds all state; the key to it stands after the # of the link.

const PAGE = location.pathname.split("/").at(-1);
const NUMBERS = ["n", "lam", "max_lam", "seed", "kappa"];
const SWITCHES = ["balance", "extremes_only", "unguarded"];
const POLL_MS = 600;

let workspace = null;
let saving = Promise.resolve();
let pollTimer;
const shown = {}; // for each job, the run whose result is on screen

const keyed = (options = {}, key = workspace.key) => ({ ...options, headers: { "X-Regvar-Key": key } });

// Saves go one after another, so that the last one made is the last one kept.
function save(path, body) {
  const options = keyed({ method: "PUT", body });
  const reply = saving.then(() => call(`api/data/${path}`, options));
  saving = reply.catch(() => {});
  return reply;
}

// The tab remembers the key too: inside a frame, as on a Space, a reload loses the link.
function remembered(key) {
  try {
    if (key !== undefined) sessionStorage.setItem("regvar-key", key);
    return sessionStorage.getItem("regvar-key");
  } catch {
    return null; // some browsers give a frame no storage
  }
}

function choices() {
  const { header } = workspace.preview;
  return {
    text_column: header[$("text_column").value] ?? null,
    label_column: header[$("label_column").value] ?? null,
    unlabelled: $("label_column").value === "none",
    method: $("method").value,
    ...Object.fromEntries(NUMBERS.filter((id) => $(id).validity.valid).map((id) => [id, $(id).value === "" ? null : $(id).valueAsNumber])),
    ...Object.fromEntries(SWITCHES.map((id) => [id, $(id).checked])),
  };
}

function showChoices() {
  $("guard-choice").hidden = $("method").value === "hydra";
  $("unguarded").checked &&= !$("guard-choice").hidden;
  const chosen = [$("text_column"), $("label_column")].map((select) => (select.classList.toggle("wanted", !select.value), select.value));
  for (const cell of $("preview").querySelectorAll("th, td")) cell.classList.toggle("chosen", chosen.includes(`${cell.cellIndex}`));
}

function showFile() {
  const { preview, expires, choices: saved } = workspace;
  const until = new Date(1000 * expires).toLocaleString("en", { weekday: "long", hour: "numeric", minute: "2-digit" });
  $("file-facts").replaceChildren(html("b", {}, preview.name), ` has ${count(preview.count)} rows. `, html("span", { class: "muted" }, `It will be deleted on ${until}.`));
  $("preview").replaceChildren(table(preview.header, preview.rows));
  for (const id of ["text_column", "label_column"]) {
    const options = preview.header.map((name, i) => html("option", { value: i }, name || "(no name)"));
    $(id).replaceChildren(html("option", { value: "" }, "Choose…"), ...options);
    $(id).value = preview.header.includes(saved[id]) ? preview.header.indexOf(saved[id]) : "";
  }
  $("label_column").append(html("option", { value: "none", ...(saved.unlabelled && { selected: "" }) }, "No labels"));
  for (const id of NUMBERS) $(id).value = saved[id] ?? "";
  for (const id of SWITCHES) $(id).checked = saved[id];
  $("method").value = saved.method;
  showChoices();
}

function showStatus(kind, task) {
  const place = $(`${kind}-status`);
  if (!isActive(task)) {
    const ending = { failed: html("p", { class: "error", role: "alert" }, task?.error), cancelled: note("Cancelled.") }[task?.state];
    return place.replaceChildren(...(ending ? [ending] : []));
  }
  if (!place.querySelector("progress")) {
    const cancel = button("Cancel", () => refresh(`api/data/jobs/${kind}`, { method: "DELETE" }));
    place.replaceChildren(html("div", { class: "status" }, html("progress", { "aria-label": "Progress" }), html("span"), cancel));
  }
  const [bar, words] = place.firstChild.children;
  if (task.total) Object.assign(bar, { max: task.total, value: task.done });
  const stage = task.total ? `${task.stage}: ${count(task.done)} of ${count(task.total)}` : "Reading the file…";
  words.textContent = task.ahead ? `Waiting for ${task.ahead} other ${task.ahead > 1 ? "jobs" : "job"} to end…` : stage;
}

const isActive = (task) => ["waiting", "running"].includes(task?.state);

function showJobs() {
  const tasks = workspace?.tasks ?? {};
  const busy = Object.values(tasks).some(isActive);
  for (const node of element.querySelectorAll("[data-start]")) node.disabled = busy;
  for (const section of element.querySelectorAll("[data-page]")) {
    const kind = section.dataset.result;
    section.hidden = !workspace || section.dataset.page !== PAGE || Boolean(kind && !tasks[kind]?.result);
    if (!kind) continue;
    showStatus(kind, tasks[kind]);
    if (section.hidden || shown[kind] === tasks[kind].id) continue;
    shown[kind] = tasks[kind].id;
    section.replaceChildren(...RESULTS[kind](tasks[kind].result).filter(Boolean));
  }
  showLosses(tasks.train ?? { curves: [] });
  clearTimeout(pollTimer);
  if (busy) pollTimer = setTimeout(refresh, POLL_MS);
}

function show(state, message = "") {
  const other = state?.key !== workspace?.key;
  workspace = state;
  const hash = state ? `#key=${state.key}` : "";
  if (location.hash !== hash) history.replaceState(null, "", hash || location.pathname);
  remembered(state?.key ?? "");
  for (const link of element.querySelectorAll('nav [href^="augment"], nav [href^="train"]')) link.setAttribute("href", link.getAttribute("href").split("#")[0] + hash);
  $("file-error").textContent = message;
  $("drop").hidden = $("invitation").hidden = Boolean(state);
  $("loaded").hidden = !state;
  if (state && other) showFile();
  showJobs();
}

// Only the newest reply counts: an older one would bring back a job that has since been cancelled.
let asked = 0;
async function refresh(url = "api/data", options = {}, key = workspace?.key) {
  const mine = ++asked;
  const outcome = await call(url, keyed(options, key)).then((state) => [state.key ? state : null], (refusal) => [null, refusal]);
  if (mine !== asked) return;
  const [state, refusal] = outcome;
  if (!refusal || [404, 410].includes(refusal.status)) return show(state, refusal?.message);
  if (workspace) return show(workspace, refusal.message);
  $("file-error").textContent = refusal.message; // the link may still be good, so it stays
}

async function upload(file) {
  if (file.size > $("file").dataset.limit) return show(null, `${file.name} is past this page's limit of ${$("file").dataset.limit / 1e6} MB.`);
  const invitation = $("drop").querySelector("b");
  const words = invitation.textContent;
  invitation.textContent = "Reading…";
  await refresh(`api/data?${new URLSearchParams({ name: file.name })}`, { body: file }, "");
  invitation.textContent = words;
  $("file").value = "";
}

async function start(node) {
  const kind = node.dataset.start;
  const refuse = (message) => showStatus(kind, { state: "failed", error: message });
  if (!node.closest("section").querySelector("form").reportValidity()) return;
  if (!$("text_column").value) return refuse("Choose the text column first.");
  if (!$("label_column").value && kind !== "codes") return refuse('Choose the label column first, or "No labels".');
  try {
    await save("choices", choices());
    const state = await call(`api/data/jobs/${kind}`, keyed({ method: "POST" }));
    asked++;
    show(state);
  } catch (refusal) {
    if (refusal.status === 410) show(null, refusal.message);
    else refuse(refusal.message);
  }
}

function followLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key") ?? remembered();
  if (key) refresh("api/data", {}, key.replace(/[^\w.-]/g, ""));
}

$("file").addEventListener("change", () => $("file").files[0] && upload($("file").files[0]));
$("example").addEventListener("click", () => refresh("api/data/example", { method: "POST" }, ""));
$("copy-link").addEventListener("click", () => copy(location.href, $("copy-link")));
$("delete").addEventListener("click", () => refresh("api/data", { method: "DELETE" }));
for (const node of element.querySelectorAll("[data-start]")) node.addEventListener("click", () => start(node));
for (const form of element.querySelectorAll("form")) form.addEventListener("submit", (event) => event.preventDefault());
for (const id of ["text_column", "label_column", "method", ...NUMBERS, ...SWITCHES]) {
  $(id).addEventListener("change", () => (showChoices(), save("choices", choices()).catch(() => {}))); // starting a job saves again
}
window.addEventListener("hashchange", followLink);
followLink();
