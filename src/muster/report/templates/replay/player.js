// The controls. They only change `state`, and each view follows that.
const SECONDS_TO_PLAY = 30;
const [slider, clock, playButton] = ["time", "clock", "play"].map(byId), amounts = drawAmounts();
let views = {}, frame = null;

function seek(time) {
  state.time = Math.min(Math.max(time, replay.begins), replay.duration);
  slider.value = state.time;
  slider.setAttribute("aria-valuetext", clock.value = timeText(state.time));
  clock.setCustomValidity("");
  setText(byId("shown-at"), `The map, and any amounts and loads, are as at ${momentText()}.`);
  for (const update of [amounts, ...Object.values(views)].flat()) update();
}

function draw() {
  views = {details: drawDetails(), map: drawMap(), chart: drawChart()};
  seek(state.time);
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  playButton.textContent = "Play";
}

function play() {
  let before = performance.now();
  playButton.textContent = "Pause";
  if (state.time >= replay.duration) seek(replay.begins);
  (function advance() {
    const now = performance.now();
    seek(state.time + (now - before) / 1000 * byId("speed").value * period / SECONDS_TO_PLAY);
    before = now;
    if (state.time < replay.duration) frame = requestAnimationFrame(advance); else pause();
  })();
}

// To the next time, on the clock's face, at which a robot that is shown starts or ends something.
function step(direction) {
  const events = (state.robot ? [state.robot] : replay.tracks).flatMap(track => track.spans.flatMap(span => span.slice(0, 2)));
  const ahead = events.filter(time => direction * (time - state.time) > 0).sort((a, b) => direction * (a - b));
  pause();
  seek(ahead.find(time => timeText(time) !== timeText(state.time)) ?? direction * Infinity);
}

function chooseRobot(track) {
  state.robot = track ?? null;
  byId("robot").value = track ? replay.tracks.indexOf(track) : "";
  document.body.classList.toggle("one-robot", Boolean(track));
  for (const section of document.querySelectorAll(".itinerary")) section.classList.toggle("chosen", section.dataset.robot === track?.name);
  draw();
}

function chooseTask(site) {
  state.task = site ?? null;
  // A delivery's site is asked what it needs at the time shown, so that time stays.
  if (site?.job.start != null && !site.left.length) state.time = site.job.start;
  if (site) pause();
  chooseRobot(!site || site.job.team.includes(state.robot?.name) ? state.robot : null);
  revealChosenBar();
}

function readClock() {
  const time = timeFrom(clock.value);
  if (!Number.isNaN(time)) return seek(time);
  clock.setCustomValidity(`Type a time such as ${timeText(replay.duration)}`);
  clock.reportValidity();
}

function clickOnLane(event, lane) {
  const {left, width} = lane.getBoundingClientRect(), note = byId("bar");
  seek(replay.begins + period * (event.clientX - left) / width);
  if (!event.target.title) return;
  note.textContent = `${event.target.title} `;
  if (event.target.dataset.work) add(note, "button", {class: "link", "data-task": event.target.dataset.work}, "More");
}

document.addEventListener("click", event => {
  const lane = event.target.closest(".lane"), link = event.target.closest("[data-task], [data-choose], [data-time]");
  if (lane) return clickOnLane(event, lane);
  const {task, choose, time} = link?.dataset ?? {};
  if (time !== undefined) seek(Number(time));
  if (choose !== undefined) chooseRobot(robots.get(choose) === state.robot ? null : robots.get(choose));
  if (task !== undefined) chooseTask(tasks.get(task));
  if (task) byId("details").scrollIntoView({block: "center"});
  // Drawing has replaced the button, and a keyboard must not lose its place.
  if (link && !link.isConnected) byId(task === undefined ? "robot" : "details").focus({preventScroll: true});
});
playButton.addEventListener("click", () => frame === null ? play() : pause());
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
slider.addEventListener("input", () => seek(slider.valueAsNumber));
slider.addEventListener("pointerdown", pause);
clock.addEventListener("focus", () => { pause(); clock.select(); });
clock.addEventListener("change", readClock);
clock.classList.toggle("dated", timeText(replay.duration).length > 9);
byId("robot").addEventListener("change", event => chooseRobot(replay.tracks[event.target.value]));
byId("zoom").addEventListener("change", draw);
byId("print").addEventListener("click", () => print());
byId("search").addEventListener("input", ({target: {value}}) => {
  const found = findTasks(value), isClear = found.length === 1 || (found.length && folded(found[0].name) === folded(value));
  listFound(value, found);
  if (isClear || state.task) chooseTask(isClear ? found[0] : null);
});
byId("search").addEventListener("keydown", event => event.key === "Enter" && chooseTask(findTasks(event.target.value)[0]));

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) draw();  // a phone changes its height whenever it scrolls
  drawnWidth = innerWidth;
});
// A crew's sheet shows its own day, and not the job that was last looked at.
let chosenOnScreen = null;
addEventListener("beforeprint", () => {
  [chosenOnScreen, state.task] = [state.task ?? chosenOnScreen, null];
  draw();
});
addEventListener("afterprint", () => {
  [state.task, chosenOnScreen] = [chosenOnScreen, null];
  draw();
});
matchMedia("print").addEventListener("change", draw);
addEventListener("pageshow", () => chooseRobot(state.robot));
draw();
