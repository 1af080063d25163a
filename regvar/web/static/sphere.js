// The sphere, on a 2-D canvas: it needs no WebGL, and redraws within a frame.

function createSphere(onPick) {
  const canvas = $("sphere");
  const backdrop = document.createElement("canvas"); // the globe and the examples, which the slider does not move
  let pen; // on either canvas
  let drawnFor = "";
  const camera = { yaw: 0, pitch: 0 };
  let scene = { map: "linear", reading: null, lam: 1, paraphrases: [] };
  let dots = []; // the examples on screen, from back to front
  let hovered = null;
  let frame = 0;

  const scale = () => Math.min(canvas.clientWidth, canvas.clientHeight) / 2.56;

  // The threshold lies on the surface; the log norm is squeezed so that any norm stays in view.
  function distance(norm) {
    const beyond = Math.log(norm / opening.threshold);
    return 1 + (beyond > 0 ? 0.23 * Math.tanh(beyond / 2.5) : 0.8 * Math.tanh(beyond / 4));
  }

  function project([x, y, z], radius = 1, { yaw, pitch } = camera) {
    const [across, away] = [x * Math.cos(yaw) + z * Math.sin(yaw), z * Math.cos(yaw) - x * Math.sin(yaw)];
    const up = y * Math.cos(pitch) - away * Math.sin(pitch);
    const depth = y * Math.sin(pitch) + away * Math.cos(pitch);
    return { x: canvas.clientWidth / 2 + across * radius * scale(), y: canvas.clientHeight / 2 - up * radius * scale(), depth };
  }

  function stroke(points, colour, width, alpha = 1, dashes = []) {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha, lineCap: "round" });
    pen.setLineDash(dashes);
    pen.beginPath();
    for (const { x, y } of points) pen.lineTo(x, y);
    pen.stroke();
    pen.setLineDash([]);
  }

  function disc({ x, y }, radius, inside, outline, alpha = 1) {
    Object.assign(pen, { fillStyle: inside, strokeStyle: outline, lineWidth: 1.5, globalAlpha: alpha });
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    if (inside) pen.fill();
    if (outline) pen.stroke();
  }

  function drawGlobe(colour) {
    const centre = project([0, 0, 0]);
    const light = pen.createRadialGradient(centre.x - scale() / 3, centre.y - scale() / 2.5, 0, centre.x, centre.y, scale());
    light.addColorStop(0, colour("--globe-light"));
    light.addColorStop(1, colour("--globe-dark"));
    disc(centre, scale(), light, colour("--line"));
    const turn = Array.from({ length: 73 }, (_, i) => (i * Math.PI) / 36);
    const at = (lat, lon) => project([Math.cos(lat) * Math.sin(lon), Math.sin(lat), Math.cos(lat) * Math.cos(lon)]);
    const circles = [
      ...[-2, -1, 0, 1, 2].map((k) => turn.map((t) => at((k * Math.PI) / 6, t))),
      ...[0, 1, 2, 3, 4, 5].map((k) => turn.map((t) => at(t, (k * Math.PI) / 6))),
    ];
    for (const circle of circles) {
      const start = Math.max(circle.findIndex((point) => point.depth < 0), 0); // so that the near side is one arc
      stroke([...circle.slice(start), ...circle.slice(0, start)].filter((point) => point.depth >= 0), colour("--muted"), 1, 0.16);
    }
  }

  function drawVisitor({ reading, lam, map, paraphrases, turned }, colour) {
    const [ink, paper] = [colour("--ink"), colour("--card")];
    const own = reading.note ? colour("--muted") : colour(colourName(reading.label));
    const along = (radius) => project(reading.at[map], radius);
    const rider = along(distance(lam * reading.norm));
    stroke([along(0), along(1.28)], ink, 1, 0.55, [3, 4]);
    stroke([along(0), rider], ink, 2);
    disc(along(0), 2.5, ink, null);
    disc(along(1), 2.5, ink, null);
    for (const paraphrase of paraphrases) {
      const { x, y } = project(paraphrase.at[map], distance(paraphrase.norm));
      const diamond = [[0, -6], [6, 0], [0, 6], [-6, 0], [0, -6]].map(([dx, dy]) => ({ x: x + dx, y: y + dy }));
      stroke(diamond, ink, 3);
      pen.fillStyle = colour("--mark-strong");
      pen.fill();
    }
    if (turned) {
      const [end, other] = [project(turned.at[map], distance(turned.norm)), colour(colourName(turned.label))];
      stroke([along(0), end], other, 2, 1, [6, 5]);
      disc(end, 10.5, paper, ink);
      disc(end, 7.5, other, null);
    }
    disc(along(distance(reading.norm)), 4.5, paper, ink);
    disc(rider, 17, own, null, 0.22);
    disc(rider, 10.5, paper, ink);
    disc(rider, 7.5, own, null);
  }

  function drawExamples(colour) {
    const size = clamp(scale() / 190, 0.7, 1.2);
    drawGlobe(colour);
    dots = opening.examples.map((example) => ({ example, ...project(example.at[scene.map]) })).sort((a, b) => a.depth - b.depth);
    for (const dot of dots) {
      const own = colour(colourName(dot.example.label));
      const alpha = dot.depth < 0 ? 0.16 : 0.7 + 0.3 * dot.depth;
      if (dot.example.extreme) disc(dot, size * (3.8 + dot.depth), own, null, alpha);
      else disc(dot, size * (2.3 + 0.6 * dot.depth), null, own, alpha);
    }
  }

  function clear(surface, copied = null) {
    const ratio = window.devicePixelRatio;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(Math.floor(side * ratio), 1));
    if (surface.width !== width || surface.height !== height) Object.assign(surface, { width, height });
    pen = surface.getContext("2d");
    pen.reset();
    if (copied) pen.drawImage(copied, 0, 0);
    pen.scale(ratio, ratio);
  }

  function draw() {
    frame = 0;
    const style = getComputedStyle(canvas);
    const colours = {};
    const colour = (name) => (colours[name] ??= style.getPropertyValue(name));
    const view = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio, camera.yaw, camera.pitch, scene.map, colour("--ink")].join();
    if (view !== drawnFor) {
      drawnFor = view;
      clear(backdrop);
      drawExamples(colour);
    }
    clear(canvas, backdrop);
    if (scene.reading) drawVisitor(scene, colour);
    const ringed = dots.find((dot) => dot.example === hovered);
    if (ringed) disc(ringed, 9, null, colour("--ink"));
  }

  const redraw = () => (frame ||= requestAnimationFrame(draw));

  // Dots on the near side win; one on the far side must be hit exactly.
  function nearest(x, y, reach) {
    const gap = (dot) => Math.hypot(dot.x - x, dot.y - y) + (dot.depth < 0 ? 0.6 * Math.min(reach, 400) : 0);
    const best = dots.reduce((a, b) => (gap(b) < gap(a) ? b : a), dots[0]);
    return best && gap(best) <= reach ? best : null;
  }

  function hover(dot) {
    const tooltip = $("tooltip");
    hovered = dot?.example ?? null;
    tooltip.hidden = !dot;
    canvas.classList.toggle("pointing", Boolean(dot));
    if (dot) {
      const facts = `${hovered.label} · ${region(hovered)} · norm ${formatNorm(hovered.norm)}`;
      tooltip.replaceChildren(html("span", { dir: "auto" }, hovered.text), html("small", {}, facts));
      tooltip.style.left = `${clamp(dot.x - tooltip.offsetWidth / 2, 0, canvas.clientWidth - tooltip.offsetWidth)}px`;
      tooltip.style.top = `${dot.y - tooltip.offsetHeight - 14}px`;
    }
    redraw();
  }

  function turnBy(yaw, pitch) {
    camera.yaw += yaw;
    camera.pitch = clamp(camera.pitch + pitch, -Math.PI / 2, Math.PI / 2);
    redraw();
  }

  let drag = null;
  const under = (event) => nearest(event.offsetX, event.offsetY, event.pointerType === "touch" ? 22 : 12);
  canvas.addEventListener("pointerdown", (event) => {
    drag = { x: event.clientX, y: event.clientY, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return hover(under(event));
    const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.moved && Math.hypot(dx, dy) < 5) return;
    drag = { x: event.clientX, y: event.clientY, moved: true };
    hover(null);
    turnBy(dx / scale(), dy / scale());
  });
  canvas.addEventListener("pointerup", (event) => {
    const dot = drag && !drag.moved ? under(event) : null;
    drag = null;
    hover(dot);
    if (dot) onPick(dot.example.text);
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hover(null));
  canvas.addEventListener("blur", () => hover(null));
  canvas.addEventListener("keydown", (event) => {
    const turn = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!turn && event.key !== "Enter") return;
    event.preventDefault();
    if (turn) turnBy(0.1 * turn[0], 0.1 * turn[1]);
    draw();
    hover(nearest(canvas.clientWidth / 2, canvas.clientHeight / 2, Infinity));
    if (!turn) onPick(hovered.text);
  });
  new ResizeObserver(redraw).observe(canvas);
  new MutationObserver(redraw).observe(document.body, { attributeFilter: ["class"] }); // light and dark

  return {
    show(changes) {
      scene = { ...scene, ...changes };
      redraw();
    },
    // Puts the visitor's ray on the near side and across the view, where its length shows, with most examples in sight.
    turnToVisitor() {
      if (!scene.reading) return;
      const [x, y, z] = scene.reading.at[scene.map];
      const views = [-1.1, 1.1].flatMap((aside) =>
        [-0.5, 0, 0.5].map((tilt) => ({ yaw: aside - Math.atan2(x, z), pitch: tilt + Math.asin(y) / 2 })),
      );
      const inSight = (view) => opening.examples.filter((example) => project(example.at[scene.map], 1, view).depth > 0).length;
      Object.assign(camera, views.reduce((best, view) => (inSight(view) > inSight(best) ? view : best)));
      hover(null);
    },
  };
}
