// The Gantt chart: a row for each robot, dock and plug, under an axis that stays in view.
const CLOCK_STEPS = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY];  // in seconds
const period = () => state.until - state.from || 1;
const shareOf = time => (time - state.from) / period();
const hasSeveralDays = () => Boolean(scene.clock) && dayOf(state.from) !== dayOf(state.until - period() / 1000);

function tickText(time) {
  if (!scene.clock?.date) return timeText(time);
  if (onTheClock(time) % DAY === 0) return dayText(dayOf(time));
  return hasSeveralDays() ? `${dayText(dayOf(time)).slice(0, 3)} ${faceText(time)}` : faceText(time);
}

function tickStep(laneWidth) {
  const least = period() / Math.max(1, laneWidth / (LETTER * tickText(state.until - period() / 997).length + 22));
  if (!scene.clock) return roundStep(Math.max(least, scene.has_steps ? 1 : 0));
  const {seconds, grain} = scene.clock;
  return (CLOCK_STEPS.find(step => step >= Math.max(least * seconds, grain)) ?? DAY * roundStep(least * seconds / DAY)) / seconds;
}

function drawAxis(gantt) {
  const axis = add(gantt, "div", {class: "row axis"});
  add(axis, "div", {}, scene.clock?.has_weekdays ? dayText(dayOf(state.from)) : "");
  const lane = add(axis, "div", {class: "lane"}), width = lane.clientWidth, step = tickStep(width);
  for (let tick = Math.ceil(state.from / step); tick * step < state.until; tick++) {
    const share = shareOf(tick * step), text = tickText(tick * step);
    add(lane, "span", {style: `left: ${100 * share}%`}, (1 - share) * width > LETTER * text.length + 6 ? text : "\u00a0");
  }
  return width;
}

// A browser cannot keep thousands of elements smooth, so in a crowded lane the narrow bars are drawn as a few shapes.
const CROWDED = 40, NARROW = 12;  // bars, and pixels
const barsOf = new WeakMap();  // of each lane

// A bar shows the first of its `names` that fits. `work` names its job.
function drawBars(lane, bars, laneWidth) {
  const shapes = new Map();
  barsOf.set(lane, bars);
  for (const bar of bars) {
    const from = Math.max(shareOf(bar.start), 0), share = Math.min(shareOf(bar.end), 1) - from, width = share * laneWidth;
    if (share <= 0) continue;
    if (bars.length > CROWDED && width < NARROW && !/chosen|overrun/.test(bar.kind)) {
      const outline = `M${(from * laneWidth).toFixed(1)} ${bar.kind === "planned" ? 22 : 0}h${Math.max(width - 0.4, 0.5).toFixed(1)}V24h${-Math.max(width - 0.4, 0.5).toFixed(1)}Z`;
      shapes.set(bar.kind, (shapes.get(bar.kind) ?? "") + outline);
      continue;
    }
    const attributes = {class: bar.kind, style: `left: ${100 * from}%; width: ${100 * share}%`, title: titleOf(bar)};
    add(lane, "div", attributes, bar.names?.find(name => LETTER * name.length + 2 < width) ?? "");
  }
  if (!shapes.size) return;
  const picture = add(lane, "svg", {viewBox: `0 0 ${laneWidth} 24`, preserveAspectRatio: "none"});
  lane.prepend(picture);
  for (const [kind, d] of shapes) add(picture, "path", {class: kind, d});
}

const titleOf = bar => `${bar.title}, ${timeText(bar.start)} to ${timeText(bar.end)}`;

// The time that a click on a lane points at, and the bar that is there.
function pointedAt(lane, event) {
  const {left, width} = lane.getBoundingClientRect(), time = state.from + period() * (event.clientX - left) / width;
  return [time, barsOf.get(lane)?.findLast(bar => bar.start <= time && time <= bar.end && !/planned|overrun/.test(bar.kind))];
}

const namesOf = site => [site.name, site.label, site.name.slice(scene.prefix.length)];

function barsFor(track, [start, end, activity, target]) {
  const site = activity === "work" ? tasks.get(target) : null;
  const names = site ? namesOf(site) : {out: ["out"], charge: [target], work: [target]}[activity];
  const marks = site ? [site.job.is_late && "late", site.job.is_changed && "changed", site === state.task && "chosen"] : [];
  const title = `${track.name}: ${[activity, target].filter(Boolean).join(", ")}`;
  const bar = {start, end, kind: [activity, ...marks].filter(Boolean).join(" "), title, names, work: site?.name};
  return site?.job.overruns_from == null ? [bar] : [bar, {start: site.job.overruns_from, end, kind: "overrun", title: `${target} overruns`}];
}

// A strip under a robot's row, which is filled as far as its load or its battery is.
function drawGauge(gantt, activity, levels, full, caption) {
  const row = add(gantt, "div", {class: "row gauge"});
  add(add(row, "div"), "small", {}, caption);
  const corners = [[levels[0][0], 0], ...levels, [scene.duration, levels.at(-1)[1]], [scene.duration, 0]];
  const outline = corners.map(([time, level]) => `${100 * shareOf(time)}% ${100 - 100 * level / full}%`);
  add(add(row, "div", {class: "strip"}), "div", {class: activity, style: `clip-path: polygon(${outline})`});
}

function drawRow(gantt, track, laneWidth) {
  const block = add(gantt, "div", {class: track.load.length || track.charge.length ? "gauged" : ""});
  const row = add(block, "div", {class: "row"}), name = add(row, "button", {class: "link", "data-choose": track.name});
  add(name, "span", {style: `color: ${track.colour}`, "aria-hidden": true}, "\u25c6\u00a0");
  add(name, "span", {class: "name"}, track.name);
  if (track.is_last) add(name, "small", {class: "last"}, "finishes last");
  const lane = add(row, "div", {class: "lane"});
  const isBreak = span => span[2] === "break";  // on a live day it lies over the way that it cuts into
  const bars = track.spans.toSorted((a, b) => isBreak(a) - isBreak(b)).flatMap(span => barsFor(track, span));
  const planned = track.planned.map(([start, end, , task]) => ({start, end, kind: "planned", title: `${track.name}: first planned, ${task}`}));
  drawBars(lane, [...bars, ...planned], laneWidth);
  if (!track.load.length && !track.charge.length) return () => {};
  const status = add(add(block, "div", {class: "remark"}), "small", {class: "status"});
  const heaviest = track.load.reduce((most, [, amount]) => Math.max(most, amount), 0);
  if (!scene.has_steps && heaviest > 0) drawGauge(block, "load", track.load, heaviest, `load, 0 to ${rounded(heaviest)}`);
  if (track.charge.length) drawGauge(block, "charge", track.charge, 100, "battery");
  return () => setText(status, [gaugesText(track), isOut(track) && "out"].filter(Boolean).join(", "));
}

// Spreads spans that overlap over several rows.
function inRows(spans) {
  const rows = [];
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    const row = rows.find(each => each.at(-1)[1] <= span[0] + 1e-9);
    if (row) row.push(span); else rows.push([span]);
  }
  return rows;
}

// A row for each plug or place that is in use at once, and under them the queue.
function drawPool(gantt, pool, laneWidth) {
  const uses = pool.uses.map(([ready, start, end, team, task]) => ({ready, start, end, task, who: team.join(" + ") + (task && ` (${task})`), team}));
  const held = inRows(uses.map(use => [use.start, use.end, use]));
  const queued = inRows(uses.filter(use => use.ready < use.start).map(use => [use.ready, use.start, use]));
  const rows = [...(held.length ? held : [[]]).map(row => [row, "has"]), ...queued.map(row => [row, "queues for"])];
  rows.forEach(([spans, verb], number) => {
    const row = add(gantt, "div", {class: "row pool"}), head = add(row, "div", {}, number ? "" : pool.name);
    if (!number) add(head, "small", {}, pool.sort === "charger" && pool.room ? `${pool.room} plug${pool.room > 1 ? "s" : ""}` : "");
    if (verb !== "has") add(head, "small", {}, "queue");
    const lane = add(row, "div", {class: "lane"}), kind = verb !== "has" ? "wait" : pool.sort === "charger" ? "charge" : "load";
    const namesFor = use => [use.who, use.task || use.who, use.team[0]];
    drawBars(lane, spans.map(([start, end, use]) => ({start, end, kind, title: `${use.who} ${verb} ${pool.name}`, names: namesFor(use), work: use.task})), laneWidth);
  });
  const status = add(add(gantt, "div", {class: "remark"}), "small", {class: "holders", "data-pool": pool.name});
  const now = rows => rows.map(row => spanNow(row)).filter(span => span && state.time < span[1]).map(span => span[2].who).join(", ");
  return () => setText(status, (now(held) ? `held by ${now(held)}` : "free") + (now(queued) && `; queuing: ${now(queued)}`));
}

// When it is zoomed, the chart scrolls along with the time. On a live day, it does not take back a scroll away from that.
function drawCursor(gantt, laneWidth) {
  const chart = gantt.parentElement, cursor = add(gantt, "div", {id: "cursor"});
  const seen = chart.clientWidth - (gantt.clientWidth - laneWidth);
  let before = null;
  return () => {
    const x = shareOf(state.time) * (laneWidth - 2);
    cursor.style.transform = `translateX(${x}px)`;
    if (seen > laneWidth - 2 || x === before) return;
    const isSeen = at => at >= chart.scrollLeft && at <= chart.scrollLeft + seen - 4;
    const follows = !scene.is_live || chart.dataset.zoom !== byId("zoom").value || isSeen(x - seen / 20);
    if (follows && !isSeen(x)) chart.scrollLeft = x - seen / 5;
    [before, chart.dataset.zoom] = [x, byId("zoom").value];
  };
}

// Gives the functions that bring it up to the time shown.
function drawChart() {
  const gantt = byId("gantt"), chart = gantt.parentElement, {scrollTop, scrollLeft} = chart;
  gantt.replaceChildren();
  gantt.style.setProperty("--zoom", byId("zoom").value);
  gantt.classList.toggle("zoomed", byId("zoom").value !== "1");
  gantt.classList.toggle("crowded", scene.tracks.length > CROWDED / 2);
  const laneWidth = drawAxis(gantt), live = (state.robot ? [state.robot] : scene.tracks).map(track => drawRow(gantt, track, laneWidth));
  const matters = pool => !state.robot || pool.uses.some(use => use[3].includes(state.robot.name));
  live.push(...scene.pools.filter(matters).map(pool => drawPool(gantt, pool, laneWidth)));
  if (scene.now !== null) add(gantt, "div", {id: "history", style: `--share: ${Math.min(Math.max(shareOf(scene.now), 0), 1)}`});
  chart.scrollTo(scrollLeft, scrollTop);
  return [readably(() => live.forEach(update => update())), drawCursor(gantt, laneWidth)];
}

function revealChosenBar() {
  const bar = document.querySelector(".lane > .chosen"), chart = byId("gantt").parentElement;
  if (!bar) return;
  const [inner, outer] = [bar, chart].map(element => element.getBoundingClientRect());
  chart.scrollBy(inner.left - outer.left - outer.width / 2, inner.top - outer.top - outer.height / 2);
}
