// The map is drawn in the screen's own pixels, so that its text has the same size on a phone.
const LETTER = 7.6, LINE = 14, MOST_LABELS = 150, MOST_NAMED_ROBOTS = 8;
const BASE = {x: -7, y: -7, width: 14, height: 14, fill: "var(--base)"};
const LANDMARK = {x: -8, y: -8, width: 16, height: 16, fill: "none", stroke: "var(--base)"};

// The part of its path that is within the period shown.
function pathShown(track, until = state.until) {
  const at = time => [time, ...valuesAt(track.path, time)];
  return [at(state.from), ...track.path.slice(countUntil(track.path, state.from), countUntil(track.path, until)), at(until)];
}

function projection(width, height) {
  const corners = scene.cells ? [[-0.5, -0.5], [scene.cells - 0.5, scene.cells - 0.5]] : [];
  const routes = (state.robot && !scene.cells ? [state.robot] : scene.tracks).flatMap(track => pathShown(track).map(key => key.slice(1)));
  const sites = scene.sites.filter(site => !state.robot || routes.length < 3 || site === state.task);
  const nodes = state.robot ? [] : scene.lanes.flatMap(lane => [lane.slice(0, 2), lane.slice(2, 4)]);
  const points = [...corners, ...nodes, ...routes, ...sites.map(site => [site.x, site.y])];
  const [[left, right], [bottom, top]] = [0, 1].map(axis =>
    [Math.min, Math.max].map(pick => points.reduce((end, point) => pick(end, point[axis]), points[0][axis])));
  const margin = scene.cells ? 16 : 76, fit = Math.min((width - margin) / (right - left), (height - margin) / (top - bottom));
  const scale = Number.isFinite(fit) ? fit : 1;
  return {scale, project: (x, y) => [width / 2 + (x - (left + right) / 2) * scale, height / 2 - (y - (bottom + top) / 2) * scale]};
}

function drawScale(map, scale, height) {
  if (!scene.is_to_scale) return add(map, "text", {x: 8, y: height - 8}, "Not to scale: laid out from the distances");
  const [unit, factor] = scene.distance, length = roundStep(40 / scale * factor);
  add(map, "path", {d: `M8 ${height - 14}v6h${length / factor * scale}v-6`, fill: "none", stroke: "var(--ink)"});
  const text = unit === "km" && length < 1 ? `${rounded(1000 * length)} m` : `${rounded(length)} ${unit}`;
  add(map, "text", {class: "scale", x: 14 + length / factor * scale, y: height - 7}, text);
}

function drawGrid(map, project) {
  for (let line = -0.5; line < scene.cells; line++) {
    const [[x, y], [low, bottom], [high, top]] = [line, -0.5, scene.cells - 0.5].map(at => project(at, at));
    add(map, "path", {d: `M${x} ${bottom}V${top}M${low} ${y}H${high}`, stroke: "var(--rule)"});
  }
}

// A lane that goes one way has an arrowhead in its middle.
function drawLanes(map, project) {
  const lines = [], arrows = [];
  for (const [fromX, fromY, toX, toY, isOneWay] of scene.lanes) {
    const [[ax, ay], [bx, by]] = [project(fromX, fromY), project(toX, toY)];
    lines.push(`M${ax} ${ay}L${bx} ${by}`);
    const length = Math.hypot(bx - ax, by - ay), [dx, dy] = [4 * (bx - ax) / length, 4 * (by - ay) / length];
    if (isOneWay && length > 12) arrows.push(`M${(ax + bx) / 2 - dx - dy} ${(ay + by) / 2 - dy + dx}l${dx + dy} ${dy - dx}l${dy - dx} ${-dx - dy}`);
  }
  add(map, "path", {class: "lanes", d: lines.join(""), stroke: "var(--lane)", "stroke-width": scene.lanes.length > 500 ? 3 : 6, "stroke-linecap": "round"});
  add(map, "path", {d: arrows.join(""), fill: "none", stroke: "var(--base)"});
}

const awaitedBy = track => (spanNow(track.spans)?.[2] ?? "wait") === "wait" ? spanNow(track.waits)?.[2] : null;

// A dashed line leads from each robot that waits to the one that it waits for.
function drawWaits(map, shown, project) {
  const lines = add(map, "path", {class: "waits", stroke: "var(--trouble)", "stroke-width": 2, "stroke-dasharray": "4 3"});
  const at = track => project(...valuesAt(track.path, state.time)).join(" ");
  return () => lines.setAttribute("d", shown.filter(awaitedBy).map(track => `M${at(track)}L${at(robots.get(awaitedBy(track)))}`).join(""));
}

// The pile of jobs that each mark of the map stands for.
const piles = new WeakMap();

// A place is a pile of its own, and so are all the tasks at one point.
function pilesOf(sites) {
  const found = new Map();
  for (const site of sites) {
    const key = site.job ? `${site.x} ${site.y}` : site;
    if (found.has(key)) found.get(key).push(site); else found.set(key, [site]);
  }
  return [...found.values()];
}

// Several jobs at one point show how many of them are still to do.
function drawPile(map, pile, [x, y], smallest) {
  const [site] = pile, size = pile.length > 1 ? 10 : smallest;
  const group = add(map, "g", {class: "site", transform: `translate(${x} ${y})`});
  if (pile.length > 1) piles.set(group, pile); else if (site.job) group.dataset.task = site.name;
  add(group, "title", {}, pile.length > 1 ? `${pile.length} tasks` : [site.name, site.note].filter(Boolean).join(": "));
  add(group, "circle", {r: size + 6, fill: "transparent"});  // for a finger
  if (pile.includes(state.task)) add(group, "circle", {r: size + 7, fill: "none", stroke: "var(--ink)", "stroke-width": 2});
  if (pile.some(each => each.job?.is_late)) add(group, "circle", {class: "late", r: size + 3, fill: "none", stroke: "var(--trouble)", "stroke-width": 2});
  const shape = site.is_task ? add(group, "circle", {r: size, "stroke-width": 2}) : add(group, "rect", site.is_landmark ? LANDMARK : BASE);
  if (pile.some(each => each.job?.is_left_out)) {
    const [arm, off] = pile.length > 1 ? [4, 11] : [size, 0];
    const cross = `M${off - arm} ${-off - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`;
    add(group, "path", {class: "left-out", d: cross, stroke: "var(--trouble)", "stroke-width": 2.5});
  }
  const count = pile.length > 1 && add(group, "text", {class: "count", y: 4, "text-anchor": "middle"});
  if (scene.cells && size > 5) add(group, "text", {y: 4, "text-anchor": "middle"}, site.name);
  let shown;
  return () => {
    if (!site.is_task) return;
    const known = pile.filter(isKnown), left = known.filter(each => !isDone(each));
    const isComing = left.length > 0 && left.every(each => state.time < each.appears);
    if (shown === (shown = `${known.length} ${left.length} ${isComing}`)) return;
    const colour = left.length ? "var(--open)" : "var(--done)";
    const isHidden = !known.length || (scene.cells && (isComing || !left.length));
    setAttributes(shape, {fill: isComing ? "var(--paper)" : colour, stroke: colour});
    setAttributes(group, {visibility: isHidden ? "hidden" : "visible"});
    if (!count) return;
    setText(count, String(left.length || ""));
    count.style.fill = isComing ? "var(--ink)" : "";
  };
}

// A label takes the first free side of its site. Where none is free, a job's is left out, and a place's is not.
function drawLabels(map, sites, marks, project, width, height) {
  const taken = marks.slice(0, 4 * MOST_LABELS).map(site => project(site.x, site.y)).map(([x, y]) => [x - 3, y - 3, x + 3, y + 3]), live = [];
  for (const site of sites.filter(site => site.name).slice(0, MOST_LABELS)) {
    const name = site.job && site.name.startsWith(scene.prefix) && sites.length > 30 ? site.label.replace(scene.prefix, "") : site.label;
    const [x, y] = project(site.x, site.y), high = LINE * (site.left.length ? 2 : 1), gap = site.job ? 9 : 13;
    const wide = LETTER * Math.max(name.length + 0.5, site.left.length ? 6 + rounded(site.left[0][1]).length : 0);
    const middle = Math.min(Math.max(x - wide / 2, 2), width - wide - 2);
    const isFree = ([left, top]) => left >= 0 && left + wide <= width && top >= 0 && top + high <= height - 16 &&
      taken.every(box => left > box[2] || left + wide < box[0] || top >= box[3] || top + high <= box[1]);
    const sides = [[middle, y - gap - high], [middle, y + gap - 1], [x + gap + 1, y - high / 2], [x - gap - 1 - wide, y - high / 2]];
    const spot = sides.find(isFree) ?? (!site.job && sites.length <= MOST_LABELS / 3 && x > 0 && x < width && sides[0]);
    if (!spot) continue;
    taken.push([...spot, spot[0] + wide, spot[1] + high]);
    const line = number => ({x: spot[0] + wide / 2, y: spot[1] + number * LINE - 3, "text-anchor": "middle"});
    const label = add(map, "text", {...line(1), class: site.job ? "" : "place"}, name);
    if (site.known) live.push(() => setAttributes(label, {visibility: isKnown(site) ? "visible" : "hidden"}));
    if (!site.left.length) continue;
    const amount = add(map, "text", line(2));
    live.push(() => setText(amount, isDone(site) ? "done" : `needs ${rounded(amountNow(site.left))}`));
  }
  return live;
}

// An arrow leads from where the chosen job's goods are picked up to where they go.
function drawMove(map, project) {
  const source = tasks.get(state.task?.job.pickup) ?? state.task;
  if (!source?.leads_to) return;
  const [[ax, ay], [bx, by]] = [project(source.x, source.y), project(...source.leads_to)];
  const length = Math.hypot(bx - ax, by - ay) || 1, [dx, dy] = [(bx - ax) / length, (by - ay) / length];
  const head = `m${-10 * dx - 6 * dy} ${-10 * dy + 6 * dx}l${10 * dx + 6 * dy} ${10 * dy - 6 * dx}l${-10 * dx + 6 * dy} ${-10 * dy - 6 * dx}`;
  add(map, "path", {class: "move", d: `M${ax} ${ay}L${bx - 12 * dx} ${by - 12 * dy}${head}`, fill: "none", stroke: "var(--ink)", "stroke-width": 2.5});
}

// A day that was played shows only the ways that have been driven so far.
function drawRoute(map, track, project) {
  const line = add(map, "polyline", {class: "route", fill: "none", stroke: track.colour, "stroke-width": state.robot ? 2.5 : 1.2, opacity: state.robot ? 0.9 : 0.45});
  const drawUntil = time => setAttributes(line, {points: pathShown(track, time).map(key => project(key[1], key[2])).join(" ")});
  if (!scene.is_played) drawUntil(state.until);
  return () => scene.is_played && drawUntil(state.time);
}

function drawRobot(map, track, index, project, size) {
  const mark = add(map, "path", {class: "robot", d: `M0 ${-size}L${size} 0L0 ${size}L${-size} 0Z`, "stroke-width": 1.5});
  mark.dataset.choose = track.name;
  // A small offset keeps the members of a team from hiding each other.
  const label = scene.is_live && scene.tracks.length <= MOST_NAMED_ROBOTS && add(map, "text", {x: 11, y: 4, class: "place"}, track.name);
  const title = add(mark, "title"), spread = scene.cells || scene.lanes.length || state.robot ? 0 : 6;
  return () => {
    const [x, y] = project(...valuesAt(track.path, state.time)), out = isOut(track), awaited = awaitedBy(track);
    const transform = `translate(${x + spread * Math.cos(2.4 * index)} ${y + spread * Math.sin(2.4 * index)})`;
    setAttributes(mark, {transform, fill: out ? "var(--paper)" : track.colour, stroke: out ? "var(--ink)" : "var(--paper)"});
    if (label) setAttributes(label, {transform});
    const gauges = !state.isPlaying && gaugesText(track) || "";
    setText(title, track.name + (out ? ": out" : awaited ? `: waits for ${awaited}` : "") + (gauges && `, ${gauges}`));
  };
}

function sitesShown() {
  const isShown = ([start, end]) => end >= state.from && start <= state.until;
  const stops = new Set((state.robot ? [state.robot] : scene.tracks).flatMap(track => track.spans.filter(isShown).map(span => span[3])));
  const isWhole = !state.robot && state.from === scene.begins && state.until === scene.duration;
  return scene.sites.filter(site => isWhole || !site.job || stops.has(site.name) || site === state.task);
}

// Gives the functions that bring it up to the time shown. It has three layers, so that a robot's move repaints only one.
function drawMap() {
  const map = byId("map"), [width, height] = [map.clientWidth, map.clientHeight].map(side => Math.max(side, 200));
  const {scale, project} = projection(width, height), all = pilesOf(sitesShown());
  const size = scene.cells ? 0.42 * scale : all.length * 2500 < width * height ? 6 : 3.5;
  const shown = state.robot ? [state.robot] : scene.tracks;
  const [ground, marks, movers] = map.children;
  for (const layer of map.children) {
    layer.replaceChildren();
    layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }
  if (scene.cells) drawGrid(ground, project);
  if (scene.lanes.length) drawLanes(ground, project);
  const live = shown.map(track => drawRoute(ground, track, project));
  const ofPiles = all.map(pile => drawPile(marks, pile, project(pile[0].x, pile[0].y), size));
  live.push(readably(() => ofPiles.forEach(update => update())));
  drawMove(marks, project);
  if (!scene.cells) {
    const rank = site => !site.job ? 0 : site === state.task ? 1 : site.job.is_late || site.job.is_left_out ? 2 : 3;
    const named = all.flatMap(pile => pile.length > 1 ? pile.filter(site => site === state.task) : pile);
    const labelled = named.filter(site => named.length <= MOST_LABELS || rank(site) < 3).sort((a, b) => rank(a) - rank(b));
    live.push(...drawLabels(marks, labelled, all.map(([site]) => site), project, width, height));
    drawScale(marks, scale, height);
  }
  if (scene.lanes.length) live.push(drawWaits(movers, shown.filter(track => track.waits.length), project));
  return [...live, ...shown.map((track, index) => drawRobot(movers, track, index, project, scene.cells ? size : shown.length > 60 ? 5 : 8))];
}
