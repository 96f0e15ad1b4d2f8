// The Gantt chart: a row for each robot, under an axis that stays in view.
const CLOCK_STEPS = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY];  // in seconds
const shareOf = time => (time - replay.begins) / period;

function tickStep(laneWidth) {
  const least = period / Math.max(1, laneWidth / (LETTER * timeText(replay.duration).length + 22));
  if (!replay.clock) return roundStep(Math.max(least, replay.has_steps ? 1 : 0));
  const {seconds, grain} = replay.clock;
  return (CLOCK_STEPS.find(step => step >= Math.max(least * seconds, grain)) ?? DAY * roundStep(least * seconds / DAY)) / seconds;
}

function drawAxis(gantt) {
  const axis = add(gantt, "div", {class: "row axis"});
  add(axis, "div");
  const lane = add(axis, "div", {class: "lane"}), width = lane.clientWidth, step = tickStep(width);
  for (let tick = Math.ceil(replay.begins / step); tick * step < replay.duration; tick++) {
    const share = shareOf(tick * step), text = timeText(tick * step);
    add(lane, "span", {style: `left: ${100 * share}%`}, (1 - share) * width > LETTER * text.length + 6 ? text : "\u00a0");
  }
  return width;
}

function drawBar(lane, track, [start, end, activity, target], laneWidth) {
  const from = Math.max(shareOf(start), 0), share = shareOf(end) - from, site = activity === "work" ? tasks.get(target) : null;
  if (share <= 0) return;
  const names = site ? [target, site.label, target.slice(replay.prefix.length)] : activity === "out" ? ["out"] : activity === "charge" ? [target] : [];
  const bar = add(lane, "div", {
    class: activity + (site?.job.is_late ? " late" : "") + (site?.job.is_changed ? " changed" : "") + (site && site === state.task ? " chosen" : ""),
    style: `left: ${100 * from}%; width: ${100 * share}%`,
    title: `${track.name}: ${[activity, target].filter(Boolean).join(", ")}, ${timeText(start)} to ${timeText(end)}`,
  }, names.find(name => LETTER * name.length + 2 < share * laneWidth) ?? "");
  if (site) bar.dataset.work = target;
}

// A strip under a robot's row, which is filled as far as its load or its battery is.
function drawGauge(gantt, activity, levels, full, caption) {
  const row = add(gantt, "div", {class: "row gauge"});
  add(add(row, "div"), "small", {}, caption);
  const corners = [[levels[0][0], 0], ...levels, [replay.duration, levels.at(-1)[1]], [replay.duration, 0]];
  const outline = corners.map(([time, level]) => `${100 * shareOf(time)}% ${100 - 100 * level / full}%`);
  add(add(row, "div", {class: "strip"}), "div", {class: activity, style: `clip-path: polygon(${outline})`});
}

function drawRow(gantt, track, laneWidth) {
  const row = add(gantt, "div", {class: "row"}), name = add(row, "button", {class: "link", "data-choose": track.name});
  add(name, "span", {style: `color: ${track.colour}`, "aria-hidden": true}, "\u25c6\u00a0");
  add(name, "span", {class: "name"}, track.name);
  if (track.is_last) add(name, "small", {class: "last"}, "finishes last");
  const status = add(name, "small", {class: "status"}), lane = add(row, "div", {class: "lane"});
  for (const span of track.spans) drawBar(lane, track, span, laneWidth);
  const heaviest = Math.max(...track.load.map(([, amount]) => amount));
  if (!replay.has_steps && heaviest > 0) drawGauge(gantt, "load", track.load, heaviest, `load, 0 to ${rounded(heaviest)}`);
  if (track.charge.length) drawGauge(gantt, "charge", track.charge, 100, "battery");
  return () => gaugesText(track) && setText(status, gaugesText(track) + (isOut(track) ? ", out" : ""));
}

// Gives the functions that bring it up to the time shown.
function drawChart() {
  const gantt = byId("gantt"), chart = gantt.parentElement, {scrollTop, scrollLeft} = chart;
  gantt.replaceChildren();
  gantt.style.setProperty("--zoom", byId("zoom").value);
  const laneWidth = drawAxis(gantt), live = (state.robot ? [state.robot] : replay.tracks).map(track => drawRow(gantt, track, laneWidth));
  if (replay.now !== null) add(gantt, "div", {id: "history", style: `--share: ${Math.min(Math.max(shareOf(replay.now), 0), 1)}`});
  const cursor = add(gantt, "div", {id: "cursor"});
  chart.scrollTo(scrollLeft, scrollTop);
  return [...live, () => cursor.style.setProperty("--share", shareOf(state.time))];
}

function revealChosenBar() {
  const bar = document.querySelector(".lane > .chosen"), chart = byId("gantt").parentElement;
  if (!bar) return;
  const [inner, outer] = [bar, chart].map(element => element.getBoundingClientRect());
  chart.scrollBy(inner.left - outer.left - outer.width / 2, inner.top - outer.top - outer.height / 2);
}
