// What the scripts of Explore share: the opening data, and how to show a code.

const opening = JSON.parse(JSON.stringify(props.opening)); // a plain copy: props are slow, reactive proxies

const PALETTE_SIZE = 7;
const colourName = (label) => `--label-${opening.labels.indexOf(label) % PALETTE_SIZE}`;
const tint = (label) => `--tint: var(${label === null ? "--muted" : colourName(label)})`;

const formatNorm = (norm) => norm.toLocaleString("en", { maximumFractionDigits: norm < 10 ? 1 : 0 });
const formatShare = (share) => `${clamp(Math.round(100 * share), 1, 99)}%`;
const region = (point) => (point.extreme ? "extreme" : "bulk");
