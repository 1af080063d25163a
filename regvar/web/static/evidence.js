// The Evidence page. The server describes every table and figure; a figure is drawn once it is near the screen.

const plotly = new Promise((resolve, reject) => {
  const script = html("script", { src: $("evidence").dataset.plotly });
  Object.assign(script, { nonce: element.querySelector("script[nonce]").nonce, onload: resolve, onerror: () => reject(new Refusal(UNREACHABLE)) });
  element.append(script);
});
const CONFIG = { displayModeBar: false, responsive: true, showSendToCloud: false };
const redraws = new Map(); // by figure, for those that have been drawn
const fail = (error) => ($("failure").textContent = error.message);

// A colour such as "--ink" or "--label-0 0.2" comes from the page's theme; the number is its opacity.
function themed(figure) {
  const style = getComputedStyle(element);
  const colour = (name, opacity) => {
    const hex = style.getPropertyValue(name).trim();
    return `rgba(${[1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16))},${opacity ?? 1})`;
  };
  return JSON.parse(JSON.stringify(figure), (_, value) => (/^--[a-z]/.test(typeof value === "string" && value) ? colour(...value.split(" ")) : value));
}

function chooser(block, choose) {
  const names = block.variants.map(([name]) => name);
  if (block.slider) {
    const value = html("output");
    const slider = html("input", { type: "range", min: 0, max: names.length - 1, value: block.start, "aria-label": block.slider });
    const moved = () => (value.textContent = `${block.slider} = ${names[slider.value]}`);
    slider.addEventListener("input", () => (moved(), choose(Number(slider.value))));
    moved();
    return html("div", { class: "row" }, value, slider);
  }
  const press = (chosen) => buttons.forEach((node, i) => node.setAttribute("aria-pressed", i === chosen));
  const buttons = names.map((name, i) => button(name, () => (press(i), choose(i))));
  press(block.start);
  return names.length > 1 ? html("div", { class: "row", role: "group" }, ...buttons) : null;
}

const approaching = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => (approaching.unobserve(target), target.draw())),
  { rootMargin: "500px" },
);

function figure(block) {
  let chosen = block.start;
  const first = block.variants[0][1];
  const panels = block.kind === "table" ? [] : first.map((panel) => html("div", { class: `plot ${panel.shape}`, role: "img", "aria-label": panel.layout.title.text }));
  const body = html("div", { class: panels.length ? "panels" : "" }, ...panels);

  async function draw() {
    const shown = block.variants[chosen][1];
    if (!panels.length) return body.replaceChildren(table(shown.header, shown.rows, { class: block.prose ? "prose" : "" }));
    await plotly;
    redraws.set(node, draw);
    themed(shown).forEach(({ data, layout }, i) => window.Plotly.react(panels[i], data, layout, CONFIG));
  }

  const control = chooser(block, (i) => ((chosen = i), node.draw()));
  const node = html("figure", {}, html("h3", {}, block.title), control, body, html("p", { class: "muted" }, block.caption));
  node.draw = () => draw().catch(fail);
  if (panels.length) approaching.observe(node);
  else node.draw();
  return node;
}

function origin(part) {
  const link = (name) => html("a", { href: `api/evidence/${name}.json` }, `${name}.json`);
  const published = part.cites ? [" Published figures: ", link("published"), "."] : [];
  return html("p", { class: "muted origin" }, link(part.id), " from ", html("code", {}, part.made.command), `, on ${part.made.hardware}.`, ...published);
}

function show({ claims, parts }) {
  const pill = (verdict, text = verdict) => html("span", { class: "verdict", "data-verdict": verdict }, text);
  const tally = Map.groupBy(claims, (claim) => claim.verdict);
  $("tally").append(...[...tally].map(([verdict, own]) => pill(verdict, `${verdict}: ${own.length}`)));
  const row = (claim) => html("div", { class: "claim" }, pill(claim.verdict), html("a", { href: `#${claim.part}` }, claim.text), html("span", { class: "muted" }, claim.reason));
  $("verdicts").append(html("div", {}, ...claims.map(row)));
  for (const part of parts) {
    $("evidence").append(html("section", { id: part.id }, html("h2", {}, part.title), html("p", {}, part.about), origin(part), ...part.blocks.map(figure)));
  }
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

$("theme").addEventListener("click", () => redraws.forEach((draw) => draw()));
call("api/evidence").then(show, fail);
