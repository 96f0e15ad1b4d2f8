// What is shown, and what all the views share. Names come from users' files, so they only enter the page as text.
const state = {time: replay.begins, robot: null, task: null};
const period = replay.duration - replay.begins || 1;
const tasks = new Map(replay.sites.filter(site => site.job).map(site => [site.name, site]));
const robots = new Map(replay.tracks.map(track => [track.name, track]));
const byId = id => document.getElementById(id);
const DAY = 86400;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function rounded(value) {
  const size = Math.abs(value);
  return String(Number(size < 1 ? value.toPrecision(3) : value.toFixed(size < 100 ? 2 : 1)));
}

// By how many seconds the clocks have been put forward, so many seconds after the first midnight.
const clockShift = elapsed => replay.clock.shifts.findLast(([from]) => from <= elapsed)?.[1] ?? 0;

function timeText(time) {
  if (!replay.clock) return rounded(time);
  const {seconds, grain, date} = replay.clock, elapsed = grain * Math.round(time * seconds / grain);
  const since = elapsed + clockShift(elapsed);
  const stamp = new Date(Date.parse(date ?? "2000-01-01") + 1000 * since).toISOString();
  const clock = stamp.slice(11, grain < 60 ? 19 : 16), days = Math.floor(since / DAY);
  return !days ? clock : date ? `${stamp.slice(0, 10)} ${clock}` : `${clock} +${days}d`;
}

// NaN if it is no time. A clock time is written as in a scenario, but here 9 is nine o'clock, and 930 half past.
function timeFrom(text) {
  if (!replay.clock) return text.trim() ? Number(text.replace(",", ".")) : NaN;
  const [, date, typed] = text.trim().toLowerCase().match(/^(?:(\d{4}-\d\d-\d\d)[ t])?(.*)$/);
  const clock = typed.replace(/^(\d\d?)(?:\.?(\d\d))?(?![\d:])/, (_, hours, minutes = "00") => `${hours}:${minutes}`);
  const [match, hours, minutes, seconds = 0, , half, days] = clock.match(`^${replay.clock.pattern}$`) ?? [];
  if (!match) return NaN;
  const hour = half ? hours % 12 + 12 * (half === "p") : Number(hours);
  const onDay = day => {
    const since = DAY * day + 3600 * hour + 60 * minutes + Number(seconds);
    return (since - clockShift(since - clockShift(since))) / replay.clock.seconds;
  };
  if (date) return onDay((Date.parse(date) - Date.parse(replay.clock.date)) / 1000 / DAY);
  if (days || hour >= 24) return onDay(Number(days ?? 0));
  // On the day that is shown, unless the plan has that time only on the day after or before, as in a night shift.
  const today = Math.floor(state.time * replay.clock.seconds / DAY);
  const outside = time => Math.max(replay.begins - time, time - replay.duration, 0);
  return [today, today + 1, today - 1].map(onDay).reduce((best, time) => outside(time) < outside(best) ? time : best);
}

// The values of a list of [time, ...values], which change evenly from each entry to the next.
function valuesAt(keys, time) {
  const next = keys.findIndex(key => key[0] > time);
  if (next <= 0) return keys.at(next).slice(1);
  const [[from, ...before], [to, ...after]] = [keys[next - 1], keys[next]];
  return before.map((value, axis) => value + (after[axis] - value) * (time - from) / (to - from));
}

// Goods move in whole steps.
const amountNow = levels => Number(valuesAt(levels, replay.has_steps ? Math.floor(state.time + 1e-9) : state.time)[0].toFixed(9));
const gaugesText = track => [
  track.load.length && `load ${rounded(amountNow(track.load))}`,
  track.charge.length && `battery ${Math.round(amountNow(track.charge))}%`,
].filter(Boolean).join(", ");
const isOut = track => track.spans.some(([start, end, activity]) =>
  activity === "out" && start <= state.time && (state.time < end || end >= replay.duration));
const isDone = site => site.done !== null && state.time >= site.done;

const momentText = () => (replay.has_steps && !replay.clock ? "step " : "") + timeText(state.time);

function stillNeeded(site) {
  if (isDone(site)) return "done";
  return `needs ${rounded(amountNow(site.left))}` + (state.time < site.appears ? ` from ${timeText(site.appears)}` : "");
}

// The least of 1, 2, 5, 10, 20 and so on that is at least so large.
function roundStep(least) {
  return [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(step => step >= least);
}
