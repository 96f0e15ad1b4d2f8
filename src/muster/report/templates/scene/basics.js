// What is shown, and what all the views share. Names come from users' files, so they only enter the page as text.
const state = {time: 0, from: 0, until: 1, robot: null, task: null, pile: null, isPlaying: false};
const byId = id => document.getElementById(id);
let scene, tasks, robots;

// Keeps what is chosen, as far as the new scene has it.
function loadScene(data) {
  scene = data;
  tasks = new Map(scene.sites.filter(site => site.job).map(site => [site.name, site]));
  robots = new Map(scene.tracks.map(track => [track.name, track]));
  state.robot = robots.get(state.robot?.name) ?? null;
  state.task = tasks.get(state.task?.name) ?? null;
  state.pile = state.pile?.map(site => tasks.get(site.name)).filter(Boolean) ?? null;
  [state.from, state.until] = [scene.begins, scene.duration];
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Setting an attribute makes the browser paint, even to the value that it has.
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

// Nobody can read a text that changes with every frame, and each change costs a layout.
const READING_PAUSE = 150;  // in milliseconds

function readably(update) {
  let last = -Infinity;
  return () => {
    if (state.isPlaying && performance.now() < last + READING_PAUSE) return;
    last = performance.now();
    update();
  };
}

function rounded(value) {
  const size = Math.abs(value);
  return String(Number(size < 1 ? value.toPrecision(3) : value.toFixed(size < 100 ? 2 : 1)));
}

// The least of 1, 2, 5, 10, 20 and so on that is at least so large.
function roundStep(least) {
  return [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(step => step >= least);
}

// How many entries of a list of [time, ...values] have begun by then.
function countUntil(keys, time) {
  let [low, high] = [0, keys.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keys[middle][0] > time) high = middle; else low = middle + 1;
  }
  return low;
}

// The values of such a list, which change evenly from each entry to the next.
function valuesAt(keys, time) {
  const next = countUntil(keys, time);
  if (next === 0 || next === keys.length) return keys.at(next ? -1 : 0).slice(1);
  const [[from, ...before], [to, ...after]] = [keys[next - 1], keys[next]];
  return before.map((value, axis) => value + (after[axis] - value) * (time - from) / (to - from));
}

// The [start, end, ...] that is going on, of a list in which none overlap.
function spanNow(spans) {
  const span = spans[countUntil(spans, state.time) - 1];
  return span && (state.time < span[1] || span[1] >= scene.duration) ? span : null;
}

// In a delivery, goods move in whole steps.
const amountNow = levels => Number(valuesAt(levels, scene.has_steps ? Math.floor(state.time + 1e-9) : state.time)[0].toFixed(9));
// A replan need not know how a gauge stood in its history.
const isGauged = levels => levels.length > 0 && (state.time >= levels[0][0] || !(scene.is_played || state.time < scene.now));
const goodsNow = track => track.goods[countUntil(track.goods, state.time) - 1]?.[1] ?? [];
const gaugesText = track => [
  isGauged(track.load) && `load ${rounded(amountNow(track.load))}` + (goodsNow(track).length ? ` (${goodsNow(track).join(", ")})` : ""),
  isGauged(track.charge) && `battery ${Math.round(amountNow(track.charge))}%`,
].filter(Boolean).join(", ");
const isOut = track => spanNow(track.spans)?.[2] === "out";
const isDone = site => site.done !== null && state.time >= site.done;
const isKnown = site => state.time >= site.known;

function stillNeeded(site) {
  if (isDone(site)) return "done";
  return `needs ${rounded(amountNow(site.left))}` + (state.time < site.appears ? ` from ${timeText(site.appears)}` : "");
}

const folded = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

// Drawing replaces elements. This gives a function that finds one again, or its successor.
function bookmark(element) {
  const home = element?.parentElement?.closest("[id]")?.id, data = JSON.stringify(element?.dataset), id = element?.id;
  const isItsTwin = other => other.id === id && JSON.stringify(other.dataset) === data;
  return () => element?.isConnected ? element : [...byId(home)?.querySelectorAll(element.tagName) ?? []].find(isItsTwin);
}
