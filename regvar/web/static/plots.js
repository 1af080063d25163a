// A small line plot. Each series is a name and its [x, y] points; an axis is a title, and whether it is logarithmic.

function axisOf(values, { log }, from, to) {
  const scaled = log ? Math.log10 : (value) => value;
  const [low, high] = [log ? scaled(Math.min(...values)) : 0, scaled(Math.max(...values))];
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = log ? Math.ceil(span / 5) : power * [1, 2, 5, 10].find((size) => span / (size * power) <= 5);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(Number((log ? 10 ** (i * step) : i * step).toPrecision(3)));
  if (log && span < 2.2) ticks.push(...[Math.floor(low), Math.ceil(low), Math.ceil(low) + 1].map((k) => 3 * 10 ** k).filter((tick) => low <= scaled(tick) && scaled(tick) <= high));
  return { ticks, at: (value) => from + ((to - from) * (scaled(value) - low)) / span };
}

function linePlot(series, across, up) {
  const [left, right, top, base] = [48, 510, 22, 200];
  const all = Object.values(series).flat();
  const x = axisOf(all.map((point) => point[0]), across, left, right);
  const y = axisOf(all.map((point) => point[1]), up, base, top);
  const words = (at, height, content, anchor) => svg("text", { x: at, y: height, "text-anchor": anchor }, content);
  const number = (value) => value.toLocaleString("en", { notation: value >= 1e4 ? "compact" : "standard", maximumSignificantDigits: 3 });
  const colour = (i) => `--tint: var(--label-${[1, 0, 6, 2][i]})`;
  const plot = svg(
    "svg",
    { viewBox: "0 0 520 240", role: "img", "aria-label": `${up.title} against ${across.title}` },
    ...y.ticks.flatMap((tick) => [svg("path", { d: `M${left} ${y.at(tick)}H${right}` }), words(left - 6, y.at(tick) + 4, number(tick), "end")]),
    ...x.ticks.map((tick) => words(x.at(tick), base + 18, number(tick), "middle")),
    words(0, 10, up.title, "start"),
    words(right, base + 36, across.title, "end"),
    ...Object.values(series).map((points, i) =>
      svg("path", { class: "series", style: colour(i), d: `M${points.map(([a, b]) => `${x.at(a)} ${y.at(b)}`).join("L")}` }),
    ),
  );
  return [plot, html("div", { class: "key" }, ...Object.keys(series).map((name, i) => html("span", { style: colour(i) }, name)))];
}
