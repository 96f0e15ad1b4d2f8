// Names come from users' files, so they only ever enter the page through textContent.
const SECONDS_TO_PLAY = 20, MOST_LABELS = 60;
const [map, gantt, slider, clock, button] = ["map", "gantt", "time", "clock", "play"].map(id => document.getElementById(id));
const duration = replay.duration || 1;
const short = value => String(Number(value.toPrecision(4)));

function add(parent, tag, attributes, text) {
  const element = document.createElementNS(map.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function fitToMap() {
  const corners = replay.cells ? [[-0.5, -0.5], [replay.cells - 0.5, replay.cells - 0.5]] : [];
  const points = [...corners, ...replay.sites.map(site => [site.x, site.y]), ...replay.tracks.flatMap(track => track.path.map(key => key.slice(1)))];
  const [xs, ys] = [0, 1].map(axis => [Math.min, Math.max].map(pick => points.reduce((end, point) => pick(end, point[axis]), points[0][axis])));
  const scale = 480 / (Math.max(xs[1] - xs[0], ys[1] - ys[0]) || 1);
  return (x, y) => [280 + (x - (xs[0] + xs[1]) / 2) * scale, 280 - (y - (ys[0] + ys[1]) / 2) * scale];
}

function positionAt(path, time) {
  const next = path.findIndex(key => key[0] > time);
  if (next <= 0) return path.at(next).slice(1);
  const [[t0, x0, y0], [t1, x1, y1]] = [path[next - 1], path[next]], share = (time - t0) / (t1 - t0);
  return [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];
}

function drawMap() {
  const project = fitToMap(), roomy = replay.sites.length <= MOST_LABELS, size = replay.cells ? 210 / replay.cells : roomy ? 9 : 5;
  for (let line = -0.5; replay.cells && line < replay.cells; line++) {
    const [[x, y], [low, bottom], [high, top]] = [line, -0.5, replay.cells - 0.5].map(at => project(at, at));
    add(map, "path", {d: `M${x} ${bottom}V${top}M${low} ${y}H${high}`, stroke: "#eee"});
  }
  replay.tracks.forEach((track, index) => {
    const points = track.path.map(key => project(key[1], key[2])).join(" ");
    add(map, "polyline", {points, fill: "none", stroke: replay.colours[index], opacity: 0.18});
  });
  const sites = replay.sites.map(site => {
    const [x, y] = project(site.x, site.y), group = add(map, "g", {});
    const shape = site.is_task ? ["circle", {cx: x, cy: y, r: size}] : ["rect", {x: x - size, y: y - size, width: 2 * size, height: 2 * size}];
    add(add(group, ...shape), "title", {}, [site.name, site.note].filter(Boolean).join(": "));
    if (replay.cells ? size > 5 : roomy) add(group, "text", {x, y: replay.cells ? y + 4 : y - size - 4, "text-anchor": "middle", fill: "#333"}, site.name);
    return group;
  });
  const robots = replay.tracks.map((track, index) => {
    const mark = add(map, "circle", {class: "robot", r: replay.cells ? 0.8 * size : 5.5, fill: replay.colours[index], stroke: "white"});
    add(mark, "title", {}, `${track.name} (${track.group})`);
    return mark;
  });
  return time => {
    replay.sites.forEach((site, index) => {
      const done = site.done !== null && time >= site.done;
      sites[index].setAttribute("fill", !site.is_task ? "#444" : done ? "#d9d9d9" : "#f2c14e");
      sites[index].setAttribute("visibility", time < site.appears || (done && replay.cells) ? "hidden" : "visible");
    });
    replay.tracks.forEach((track, index) => {
      // A small offset keeps the members of a team from hiding each other.
      const [x, y] = project(...positionAt(track.path, time)), spread = replay.cells ? 0 : 5;
      robots[index].setAttribute("cx", x + spread * Math.cos(2.4 * index));
      robots[index].setAttribute("cy", y + spread * Math.sin(2.4 * index));
    });
  };
}

function drawGantt() {
  const left = 130, width = 660, top = 22, row = replay.tracks.length > 30 ? 15 : 26, bottom = top + row * replay.tracks.length;
  const across = time => left + width * time / duration, used = new Set();
  gantt.setAttribute("viewBox", `0 0 ${left + width + 20} ${bottom + 4}`);
  const magnitude = 10 ** Math.floor(Math.log10(duration)), tick = magnitude / (duration < 2 * magnitude ? 5 : duration < 5 * magnitude ? 2 : 1);
  for (let time = 0; time <= duration; time += tick) {
    add(gantt, "line", {x1: across(time), x2: across(time), y1: top - 4, y2: bottom, stroke: "#e5e5e5"});
    add(gantt, "text", {x: across(time), y: top - 8, "text-anchor": "middle", fill: "#666"}, short(time));
  }
  replay.tracks.forEach((track, index) => {
    const y = top + row * index, middle = y + row / 2 + 3;
    const name = track.name.length > 20 ? track.name.slice(0, 19) + "…" : track.name;
    add(gantt, "text", {x: left - 6, y: middle, "text-anchor": "end", fill: replay.colours[index]}, name);
    for (const [start, end, activity, target] of track.spans) {
      const length = across(end) - across(start);
      const bar = add(gantt, "rect", {class: activity, x: across(start), y, width: length, height: row - 3, fill: activityColours[activity]});
      add(bar, "title", {}, `${track.name}: ${activity} ${target}, ${short(start)} to ${short(end)}`);
      if (activity === "work" && length > 7 * target.length) add(gantt, "text", {x: across(start) + length / 2, y: middle, "text-anchor": "middle", fill: "white"}, target);
      used.add(activity);
    }
  });
  for (const entry of document.querySelectorAll("[data-activity]")) entry.hidden = !used.has(entry.dataset.activity);
  gantt.addEventListener("click", event => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(gantt.getScreenCTM().inverse());
    seek((point.x - left) / width * duration);
  });
  const cursor = add(gantt, "line", {y1: top - 4, y2: bottom, stroke: "black"});
  return time => ["x1", "x2"].forEach(end => cursor.setAttribute(end, across(time)));
}

const views = [drawMap(), drawGantt()];
let frame = null;

function seek(time) {
  slider.value = time;
  clock.textContent = `${short(slider.valueAsNumber)} of ${short(replay.duration)}`;
  views.forEach(view => view(slider.valueAsNumber));
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  button.textContent = "Play";
}

function play() {
  const from = slider.valueAsNumber < 0.999 * duration ? slider.valueAsNumber : 0, began = performance.now();
  button.textContent = "Pause";
  (function advance() {
    const time = from + (performance.now() - began) / 1000 / SECONDS_TO_PLAY * duration;
    seek(time);
    if (time < duration) frame = requestAnimationFrame(advance); else pause();
  })();
}

button.addEventListener("click", () => (frame === null ? play() : pause()));
slider.addEventListener("input", () => { pause(); seek(slider.valueAsNumber); });
seek(0);
