// The map is drawn in the screen's own pixels, so that its text has the same size on a phone.
const LETTER = 7.6, LINE = 14, MOST_LABELS = 150;
const BASE = {x: -7, y: -7, width: 14, height: 14, fill: "var(--base)"};
const LANDMARK = {x: -8, y: -8, width: 16, height: 16, fill: "none", stroke: "var(--base)"};

function projection(width, height) {
  const corners = replay.cells ? [[-0.5, -0.5], [replay.cells - 0.5, replay.cells - 0.5]] : [];
  const routes = (state.robot && !replay.cells ? [state.robot] : replay.tracks).flatMap(track => track.path.map(key => key.slice(1)));
  const sites = replay.sites.filter(site => !state.robot || routes.length < 2 || site === state.task);
  const nodes = state.robot ? [] : replay.lanes.flatMap(lane => [lane.slice(0, 2), lane.slice(2, 4)]);
  const points = [...corners, ...nodes, ...routes, ...sites.map(site => [site.x, site.y])];
  const [[left, right], [bottom, top]] = [0, 1].map(axis =>
    [Math.min, Math.max].map(pick => points.reduce((end, point) => pick(end, point[axis]), points[0][axis])));
  const margin = replay.cells ? 16 : 76, fit = Math.min((width - margin) / (right - left), (height - margin) / (top - bottom));
  const scale = Number.isFinite(fit) ? fit : 1;
  return {scale, project: (x, y) => [width / 2 + (x - (left + right) / 2) * scale, height / 2 - (y - (bottom + top) / 2) * scale]};
}

function drawScale(map, scale, height) {
  if (!replay.is_to_scale) return add(map, "text", {x: 8, y: height - 8}, "Not to scale: laid out from the distances");
  const [unit, factor] = replay.distance, length = roundStep(40 / scale * factor);
  add(map, "path", {d: `M8 ${height - 14}v6h${length / factor * scale}v-6`, fill: "none", stroke: "#222"});
  const text = unit === "km" && length < 1 ? `${rounded(1000 * length)} m` : `${rounded(length)} ${unit}`;
  add(map, "text", {class: "scale", x: 14 + length / factor * scale, y: height - 7}, text);
}

function drawGrid(map, project) {
  for (let line = -0.5; line < replay.cells; line++) {
    const [[x, y], [low, bottom], [high, top]] = [line, -0.5, replay.cells - 0.5].map(at => project(at, at));
    add(map, "path", {d: `M${x} ${bottom}V${top}M${low} ${y}H${high}`, stroke: "#eee"});
  }
}

// A lane that goes one way has an arrowhead in its middle.
function drawLanes(map, project) {
  const lines = [], arrows = [];
  for (const [fromX, fromY, toX, toY, isOneWay] of replay.lanes) {
    const [[ax, ay], [bx, by]] = [project(fromX, fromY), project(toX, toY)];
    lines.push(`M${ax} ${ay}L${bx} ${by}`);
    const length = Math.hypot(bx - ax, by - ay), [dx, dy] = [4 * (bx - ax) / length, 4 * (by - ay) / length];
    if (isOneWay && length > 12) arrows.push(`M${(ax + bx) / 2 - dx - dy} ${(ay + by) / 2 - dy + dx}l${dx + dy} ${dy - dx}l${dy - dx} ${-dx - dy}`);
  }
  add(map, "path", {class: "lanes", d: lines.join(""), stroke: "var(--lane)", "stroke-width": replay.lanes.length > 500 ? 3 : 6, "stroke-linecap": "round"});
  add(map, "path", {d: arrows.join(""), fill: "none", stroke: "var(--base)"});
}

const awaitedBy = track => isWorking(track) ? null : track.waits.find(([from, until]) => from <= state.time && state.time < until)?.[2];
const isWorking = track => track.spans.some(([start, end, activity]) => start <= state.time && state.time < end && activity !== "wait");

// A dashed line leads from each robot that waits to the one that it waits for.
function drawWaits(map, shown, project) {
  const lines = add(map, "path", {class: "waits", stroke: "var(--trouble)", "stroke-width": 2, "stroke-dasharray": "4 3"});
  const at = track => project(...valuesAt(track.path, state.time)).join(" ");
  return () => lines.setAttribute("d", shown.filter(awaitedBy).map(track => `M${at(track)}L${at(robots.get(awaitedBy(track)))}`).join(""));
}

function drawSite(map, site, [x, y], size) {
  const group = add(map, "g", {class: "site", transform: `translate(${x} ${y})`});
  if (site.job) group.dataset.task = site.name;
  add(group, "title", {}, [site.name, site.note].filter(Boolean).join(": "));
  add(group, "circle", {r: size + 6, fill: "transparent"});  // for a finger
  if (site === state.task) add(group, "circle", {r: size + 7, fill: "none", stroke: "#000", "stroke-width": 2});
  if (site.job?.is_late) add(group, "circle", {class: "late", r: size + 3, fill: "none", stroke: "var(--trouble)", "stroke-width": 2});
  const shape = site.is_task ? add(group, "circle", {r: size, "stroke-width": 2})
    : add(group, "rect", site.is_landmark ? LANDMARK : BASE);
  if (site.job?.is_left_out) {
    const cross = `M${-size} ${-size}L${size} ${size}M${-size} ${size}L${size} ${-size}`;
    add(group, "path", {class: "left-out", d: cross, stroke: "var(--trouble)", "stroke-width": 2.5});
  }
  if (replay.cells && size > 5) add(group, "text", {y: 4, "text-anchor": "middle"}, site.name);
  return () => {
    if (!site.is_task) return;
    const isComing = state.time < site.appears, colour = isDone(site) ? "var(--done)" : "var(--open)";
    shape.setAttribute("fill", isComing ? "#fff" : colour);
    shape.setAttribute("stroke", colour);
    if (replay.cells) group.setAttribute("visibility", isComing || isDone(site) ? "hidden" : "visible");
  };
}

// Each label takes the first free side of its site. Where none is free, it is left out.
function drawLabels(map, sites, project, width, height) {
  const taken = sites.map(site => project(site.x, site.y)).map(([x, y]) => [x - 3, y - 3, x + 3, y + 3]), live = [];
  for (const site of sites.filter(site => site.name).slice(0, MOST_LABELS)) {
    const name = site.job && site.name.startsWith(replay.prefix) && sites.length > 30 ? site.label.replace(replay.prefix, "") : site.label;
    const [x, y] = project(site.x, site.y), high = LINE * (site.left.length ? 2 : 1);
    const wide = LETTER * Math.max(name.length + 0.5, site.left.length ? 6 + rounded(site.left[0][1]).length : 0);
    const middle = Math.min(Math.max(x - wide / 2, 2), width - wide - 2);
    const isFree = ([left, top]) => left >= 0 && left + wide <= width && top >= 0 && top + high <= height - 16 &&
      taken.every(box => left > box[2] || left + wide < box[0] || top >= box[3] || top + high <= box[1]);
    const spot = [[middle, y - 9 - high], [middle, y + 8], [x + 10, y - high / 2], [x - 10 - wide, y - high / 2]].find(isFree);
    if (!spot) continue;
    taken.push([...spot, spot[0] + wide, spot[1] + high]);
    const line = number => ({x: spot[0] + wide / 2, y: spot[1] + number * LINE - 3, "text-anchor": "middle"});
    add(map, "text", {...line(1), class: site.job ? "" : "place"}, name);
    if (!site.left.length) continue;
    const amount = add(map, "text", line(2));
    live.push(() => setText(amount, isDone(site) ? "done" : `needs ${rounded(amountNow(site.left))}`));
  }
  return live;
}

function drawRobot(map, track, index, project, size) {
  const mark = add(map, "path", {class: "robot", d: `M0 ${-size}L${size} 0L0 ${size}L${-size} 0Z`, "stroke-width": 1.5});
  mark.dataset.choose = track.name;
  // A small offset keeps the members of a team from hiding each other.
  const title = add(mark, "title"), spread = replay.cells || replay.lanes.length || state.robot ? 0 : 6;
  return () => {
    const [x, y] = project(...valuesAt(track.path, state.time)), out = isOut(track);
    mark.setAttribute("transform", `translate(${x + spread * Math.cos(2.4 * index)} ${y + spread * Math.sin(2.4 * index)})`);
    mark.setAttribute("fill", out ? "#fff" : track.colour);
    mark.setAttribute("stroke", out ? "#222" : "#fff");
    const awaited = track.waits.length && awaitedBy(track);
    setText(title, track.name + (out ? ": out" : awaited ? `: waits for ${awaited}` : "") + (gaugesText(track) && `, ${gaugesText(track)}`));
  };
}

// Gives the functions that bring it up to the time shown.
function drawMap() {
  const map = byId("map"), [width, height] = [map.clientWidth, map.clientHeight].map(side => Math.max(side, 200));
  const {scale, project} = projection(width, height);
  const size = replay.cells ? 0.42 * scale : replay.sites.length * 2500 < width * height ? 6 : 3.5;
  const shown = state.robot ? [state.robot] : replay.tracks, stops = new Set(state.robot?.spans.map(span => span[3]));
  const matters = site => !state.robot || !site.job || stops.has(site.name) || site === state.task;
  map.replaceChildren();
  map.setAttribute("viewBox", `0 0 ${width} ${height}`);
  if (replay.cells) drawGrid(map, project);
  if (replay.lanes.length) drawLanes(map, project);
  for (const track of shown) {
    const points = track.path.map(key => project(key[1], key[2])).join(" ");
    add(map, "polyline", {class: "route", points, fill: "none", stroke: track.colour, "stroke-width": state.robot ? 2.5 : 1.2, opacity: state.robot ? 0.9 : 0.35});
  }
  const live = replay.sites.filter(matters).map(site => drawSite(map, site, project(site.x, site.y), size));
  if (!replay.cells) {
    const isTrouble = site => site.job?.is_late || site.job?.is_left_out, all = replay.sites.filter(matters);
    const labelled = all.length > MOST_LABELS ? all.filter(site => !site.job || site === state.task || isTrouble(site)) : all;
    const rank = site => !site.job ? 0 : site === state.task ? 1 : isTrouble(site) ? 2 : 3;
    live.push(...drawLabels(map, [...labelled].sort((a, b) => rank(a) - rank(b)), project, width, height));
    drawScale(map, scale, height);
  }
  if (replay.lanes.length) live.push(drawWaits(map, shown.filter(track => track.waits.length), project));
  return [...live, ...shown.map((track, index) => drawRobot(map, track, index, project, replay.cells ? size : 8))];
}
