// What every page shares: ways to build it. Text only ever becomes text nodes.

const $ = (id) => element.querySelector(`#${id}`);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== null));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, onClick) {
  const node = html("button", { type: "button" }, text);
  node.addEventListener("click", onClick);
  return node;
}

const markedWords = (pieces) => pieces.map(([piece, changed]) => (changed ? html("mark", {}, piece) : piece));

// Cells are strings or nodes.
function table(header, rows, attributes = {}) {
  const head = html("tr", {}, ...header.map((name) => html("th", { scope: "col" }, name)));
  const body = rows.map((row) => html("tr", {}, ...row.map((cell) => html("td", {}, cell))));
  return html("div", { class: "scroll", tabindex: 0 }, html("table", attributes, html("thead", {}, head), html("tbody", {}, ...body)));
}

async function copy(text, node) {
  const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  if (!copied) return window.prompt("Copy this", text); // an embedded or plain-http page has no clipboard
  node.dataset.name ??= node.textContent;
  node.textContent = "Copied";
  setTimeout(() => (node.textContent = node.dataset.name), 1500);
}

$("theme").addEventListener("click", () => document.body.classList.toggle("dark"));
