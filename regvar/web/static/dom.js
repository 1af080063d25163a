// What every script shares: the opening data, and ways to build and format. Text only ever becomes text nodes.

const opening = JSON.parse(JSON.stringify(props.opening)); // a plain copy: props are slow, reactive proxies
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

const PALETTE_SIZE = 7;
const colourName = (label) => `--label-${opening.labels.indexOf(label) % PALETTE_SIZE}`;
const tint = (label) => `--tint: var(${label === null ? "--muted" : colourName(label)})`;

const formatNorm = (norm) => norm.toLocaleString("en", { maximumFractionDigits: norm < 10 ? 1 : 0 });
const formatShare = (share) => `${clamp(Math.round(100 * share), 1, 99)}%`;
const region = (point) => (point.extreme ? "extreme" : "bulk");
