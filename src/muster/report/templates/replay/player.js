// The controls. They only change `state`, and each view follows that.
const SECONDS_TO_PLAY = 30;
const [slider, clock, playButton] = ["time", "clock", "play"].map(byId), amounts = drawAmounts();
let views = {}, frame = null;
let before = null;  // what was shown when the card was opened

const showTheTime = readably(() => {
  slider.setAttribute("aria-valuetext", clock.value = timeText(state.time));
  clock.setCustomValidity("");
  setText(byId("shown-at"), `The map, and any amounts and loads, are as at ${momentText()}.`);
});

function seek(time) {
  const isOnAnotherDay = byId("day").value && Number.isFinite(time) && (time < state.from || time > state.until) && frame === null;
  if (isOnAnotherDay && daysOfTheScene().includes(dayOf(time)) && dayOf(time) !== Number(byId("day").value)) chooseDay(dayOf(time));
  state.time = Math.min(Math.max(time, state.from), state.until);
  slider.value = state.time;
  for (const update of [showTheTime, amounts, ...Object.values(views)].flat()) update();
}

function draw() {
  views = {card: drawCard(), map: drawMap(), chart: drawChart()};
  seek(state.time);
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  playButton.textContent = "Play";
  if (!state.isPlaying) return;
  state.isPlaying = false;
  seek(state.time);
}

function play() {
  let last = performance.now();
  playButton.textContent = "Pause";
  state.isPlaying = true;
  if (state.time >= state.until) seek(state.from);
  (function advance() {
    const now = performance.now();
    seek(state.time + (now - last) / 1000 * byId("speed").value * period() / SECONDS_TO_PLAY);
    last = now;
    if (state.time < state.until) frame = requestAnimationFrame(advance); else pause();
  })();
}

// To the next time, on the clock's face, at which a robot that is shown starts or ends something.
function step(direction) {
  const events = (state.robot ? [state.robot] : scene.tracks).flatMap(track => track.spans.flatMap(span => span.slice(0, 2)));
  const ahead = events.filter(time => direction * (time - state.time) > 0).sort((a, b) => direction * (a - b));
  pause();
  seek(ahead.find(time => timeText(time) !== timeText(state.time)) ?? direction * Infinity);
}

function chooseRobot(track) {
  state.robot = track ?? null;
  byId("robot").value = track ? scene.tracks.indexOf(track) : "";
  document.body.classList.toggle("one-robot", Boolean(track));
  for (const section of document.querySelectorAll(".itinerary")) section.classList.toggle("chosen", section.dataset.robot === track?.name);
  draw();
}

// A day lasts from its first work until its last. Null is the whole plan.
function chooseDay(day) {
  [state.from, state.until] = [scene.begins, scene.duration];
  if (day !== null) {
    const [first, last] = [day, day + 1].map(each => fromTheClock(DAY * each));
    const spans = scene.tracks.flatMap(track => track.spans).filter(span => span[2] !== "out" && span[1] > first && span[0] < last);
    state.from = spans.length ? Math.max(first, spans.reduce((time, span) => Math.min(time, span[0]), last)) : first;
    state.until = spans.length ? Math.min(last, spans.reduce((time, span) => Math.max(time, span[1]), first)) : last;
  }
  byId("day").value = day ?? "";
  [slider.min, slider.max] = [state.from, state.until];
  state.time = Math.min(Math.max(state.time, state.from), state.until);
  const isHidden = element => day !== null && Boolean(element.dataset.day) && element.dataset.day !== dayText(day);
  for (const row of document.querySelectorAll("tr[data-day]")) row.hidden = isHidden(row);
  for (const sheet of document.querySelectorAll(".itinerary")) sheet.classList.toggle("free", day !== null && !sheet.querySelector("tr[data-day]:not([hidden])"));
  draw();
}

function openCard(site, pile, element) {
  if (byId("details").hidden) before = {robot: state.robot, scroll: [scrollX, scrollY]};
  noteOpener(element);
  [state.task, state.pile] = [site ?? null, pile ?? null];
  pause();
  // A delivery's site is asked what it needs at the time shown, so that time stays.
  if (site?.job.start != null && !site.left.length) seek(site.job.start);
  chooseRobot(!site || site.job.team.includes(state.robot?.name) ? state.robot : null);
  revealChosenBar();
}

function closeCard() {
  if (byId("details").hidden) return;
  state.task = state.pile = null;
  chooseRobot(before.robot);
  scrollTo(...before.scroll);
  returnToOpener();
}

function readClock() {
  const time = timeFrom(clock.value);
  const [day, rest] = scene.clock ? typedDay(clock.value.trim().toLowerCase()) : [];
  if (daysOfTheScene().includes(day) && !rest) chooseDay(day);
  if (!Number.isNaN(time)) return seek(time);
  clock.setCustomValidity(`Type a time such as ${timeText(state.until)}`);
  clock.reportValidity();
}

function clickOnLane(event, lane) {
  const [time, bar] = pointedAt(lane, event), note = byId("bar");
  seek(time);
  if (!bar) return;
  note.textContent = `${titleOf(bar)} `;
  if (bar.work) add(note, "button", {class: "link", "data-task": bar.work}, "More");
}

document.addEventListener("click", event => {
  const lane = event.target.closest(".lane"), link = event.target.closest("[data-task], [data-choose], [data-time]");
  const pile = piles.get(event.target.closest(".site")), {task, choose, time} = link?.dataset ?? {}, again = bookmark(link);
  if (lane) return clickOnLane(event, lane);
  if (event.target.id === "close") return closeCard();
  if (time !== undefined) seek(Number(time));
  if (choose !== undefined) {
    chooseRobot(robots.get(choose) === state.robot ? null : robots.get(choose));
    if (before) before.robot = state.robot;
    again()?.focus({preventScroll: true});
  }
  if (task === undefined && !pile) return;
  openCard(tasks.get(task), pile, link);
  byId("details").focus({preventScroll: true});
});
document.addEventListener("keydown", event => {
  if (event.key !== "Escape" || byId("details").hidden) return;
  event.preventDefault();  // or it would clear the search
  closeCard();
});
playButton.addEventListener("click", () => frame === null ? play() : pause());
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
slider.addEventListener("input", () => seek(slider.valueAsNumber));
slider.addEventListener("pointerdown", pause);
clock.addEventListener("focus", () => { pause(); clock.select(); });
clock.addEventListener("change", readClock);
clock.classList.toggle("dated", timeText(state.until).length > 9);
byId("robot").addEventListener("change", event => {
  chooseRobot(scene.tracks[event.target.value]);
  if (before) before.robot = state.robot;
});
byId("zoom").addEventListener("change", draw);
byId("print").addEventListener("click", () => print());
byId("search").addEventListener("input", ({target: {value}}) => {
  const found = findTasks(value), isClear = found.length === 1 || (found.length && folded(found[0].name) === folded(value));
  listFound(value, found);
  if (isClear) openCard(found[0], null, byId("search")); else closeCard();
});
byId("search").addEventListener("keydown", event => event.key === "Enter" && openCard(findTasks(event.target.value)[0], null, event.target));
for (const day of daysOfTheScene()) add(byId("day"), "option", {value: day}, dayText(day));
byId("day").hidden = daysOfTheScene().length < 2;
byId("day").addEventListener("change", ({target: {value}}) => chooseDay(value ? Number(value) : null));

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
state.time = scene.now ?? scene.begins;
draw();
