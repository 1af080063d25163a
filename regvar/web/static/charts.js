// The two small charts: the norm against the prior, and each classifier's confidence along λ.

const linePath = (points) => points.map(([x, y], i) => `${i ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
const text = (x, y, content, kind = "", anchor = "middle") => svg("text", { x, y, class: kind, "text-anchor": anchor }, content);

// Each chart is drawn once, and gives back the function that moves its marks: the slider redraws nothing else.
function normChart() {
  const [left, right, top, base] = [8, 352, 46, 140];
  const { norms, density } = opening.prior;
  const [lowest, highest, peak] = [norms[0], norms.at(-1), Math.max(...density)];
  const x = (norm) => left + (right - left) * clamp(Math.log(norm / lowest) / Math.log(highest / lowest), 0, 1);
  const curve = norms.map((norm, i) => [x(norm), base - ((base - top) * density[i]) / peak]);
  const edge = x(opening.threshold);
  const area = (points, kind) =>
    svg("path", { class: kind, d: `${linePath([[points[0][0], base], ...points, [points.at(-1)[0], base]])}Z` });

  const parts = [
    area(curve.filter(([at]) => at <= edge + 0.1), "bulk-area"),
    area(curve.filter(([at]) => at >= edge - 0.1), "tail-area"),
    svg("path", { class: "axis", d: linePath([[left, base], [right, base]]) }),
    svg("path", { class: "threshold", d: linePath([[edge, 20], [edge, base]]) }),
    text(edge, 12, `threshold ${formatNorm(opening.threshold)}`),
    text(edge - 8, 34, "← bulk", "strong", "end"),
    text(edge + 8, 34, "extreme →", "strong", "start"),
  ];
  for (let tick = 10 ** Math.ceil(Math.log10(lowest)); tick < highest / 2; tick *= 10) {
    parts.push(text(x(tick), base + 22, formatNorm(tick)));
  }
  const marks = svg("g", {});
  $("norm-chart").replaceChildren(...parts, marks);
  $("norm-chart").setAttribute("aria-label", `The norm on a log axis; the threshold is ${formatNorm(opening.threshold)}.`);

  return (reading, lam) => {
    if (!reading) return marks.replaceChildren();
    const [from, to] = [x(reading.norm), x(lam * reading.norm)];
    marks.replaceChildren(
      svg("path", { class: "travel", d: linePath([[from, base], [to, base]]) }),
      svg("circle", { class: "origin", cx: from, cy: base, r: 4.5 }),
      svg("circle", { class: "rider", cx: to, cy: base, r: 7 }),
      text(to, base - 14, "λ·z", "strong halo"),
    );
  };
}

const HEADS = { ext: "extreme head", bulk: "bulk head", plain: "plain network" };
const MAX_LOG_ODDS = Math.log(9999);
const logOdds = (p) => clamp(Math.log(p / (1 - p)), -MAX_LOG_ODDS, MAX_LOG_ODDS);

function headsChart(reading) {
  if (!reading) return () => $("heads-chart").replaceChildren();
  const [left, right, top, base] = [46, 302, 10, 146];
  const { steps } = reading;
  const lowest = Math.min(0, ...steps.flatMap((step) => Object.keys(HEADS).map((head) => logOdds(step[head]))));
  const x = (i) => left + ((right - left) * i) / (steps.length - 1);
  const y = (p) => base - ((base - top) * (logOdds(p) - lowest)) / (MAX_LOG_ODDS - lowest);
  const parts = [];

  const crossing = steps.findIndex((step) => step.extreme);
  if (crossing >= 0) {
    parts.push(svg("rect", { class: "tail-band", x: x(crossing), y: top, width: right - x(crossing), height: base - top }));
    if (right - x(crossing) > 56) parts.push(text(right - 5, base - 6, "extreme", "", "end"));
  }
  for (const percent of [1, 10, 50, 90, 99, 99.9].filter((percent) => logOdds(percent / 100) >= lowest)) {
    const height = y(percent / 100);
    parts.push(svg("path", { class: "grid", d: linePath([[left, height], [right, height]]) }));
    parts.push(text(left - 6, height + 4, `${percent}%`, "", "end"));
  }
  for (const lam of [1, 1.5, 3, 20]) parts.push(text(x(opening.stops.indexOf(lam)), base + 18, lam === 1 ? "λ = 1" : `${lam}`));

  let lastName = -Infinity;
  for (const head of Object.keys(HEADS).sort((a, b) => steps.at(-1)[b] - steps.at(-1)[a])) {
    lastName = Math.max(y(steps.at(-1)[head]) + 4, lastName + 14); // names never overlap
    const exit = steps.findIndex((step) => Math.abs(logOdds(step[head])) === MAX_LOG_ODDS); // off the scale, not flat
    const line = steps.slice(0, exit < 0 ? undefined : exit + 1).map((step, i) => [x(i), y(step[head])]);
    const name = exit < 0 ? HEADS[head] : `${steps[exit][head] > 0.5 ? "↗" : "↘"} ${HEADS[head]}, off the scale`;
    parts.push(svg("path", { class: `head ${head}`, d: linePath(line) }));
    parts.push(text(Math.min(line.at(-1)[0], exit < 0 ? right : 220) + 7, lastName, name, head === "ext" ? "strong" : "", "start"));
  }
  const rider = svg("circle", { class: "rider", r: 6 });
  $("heads-chart").replaceChildren(...parts, rider);

  return (stop) => {
    const now = steps[stop];
    rider.setAttribute("cx", x(stop));
    rider.setAttribute("cy", y(now.extreme ? now.ext : now.bulk));
    const values = Object.entries(HEADS).map(([head, name]) => `${name} ${formatShare(now[head])}`);
    $("heads-chart").setAttribute("aria-label", `Confidence in ${reading.label}: ${values.join(", ")}.`);
  };
}
