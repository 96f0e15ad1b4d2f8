// Times as people read and type them.
const DAY = 86400;
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

// By how many seconds the clocks have been put forward, so many seconds after the first midnight.
const clockShift = elapsed => scene.clock.shifts.findLast(([from]) => from <= elapsed)?.[1] ?? 0;
const dateAt = since => new Date(Date.parse(scene.clock.date ?? "2000-01-01") + 1000 * since);

// The seconds that clocks show, counted from the first midnight.
function onTheClock(time) {
  const {seconds, grain} = scene.clock, elapsed = grain * Math.round(time * seconds / grain);
  return elapsed + clockShift(elapsed);
}

const fromTheClock = since => (since - clockShift(since - clockShift(since))) / scene.clock.seconds;
const dayOf = time => Math.floor(onTheClock(time) / DAY);
const faceText = time => dateAt(onTheClock(time)).toISOString().slice(11, scene.clock.grain < 60 ? 19 : 16);

function dayText(day) {
  const date = dateAt(DAY * day);
  return scene.clock.date ? `${WEEKDAYS[date.getUTCDay()]} ${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}` : `Day ${day + 1}`;
}

function timeText(time) {
  if (!scene.clock) return rounded(time);
  const day = dayOf(time);
  if (scene.clock.date && (day || scene.clock.has_weekdays)) return `${dayText(day)} ${faceText(time)}`;
  return faceText(time) + (day ? ` +${day}d` : "");
}

const momentText = () => (scene.has_steps && !scene.clock ? "step " : "") + timeText(state.time);

function daysOfTheScene() {
  if (!scene.clock) return [];
  const first = dayOf(scene.begins);
  return Array.from({length: Math.min(dayOf(scene.duration) - first + 1, 400)}, (_, count) => first + count);
}

// The day that a text begins with, as in `tue`, `Tue 3 Mar` or `2026-03-03`, and the rest of the text.
function typedDay(text) {
  const [dated, date] = text.match(/^(\d{4}-\d\d-\d\d)[ t]?/) ?? [];
  if (dated) return [(Date.parse(date) - Date.parse(scene.clock.date)) / 1000 / DAY, text.slice(dated.length)];
  const [named, weekday, rest] = text.match(/^([a-z]{3})[a-z]*,?(?: (\d\d? [a-z]{3})[a-z]*)? */) ?? [];
  if (!named) return [null, text];
  const fits = daysOfTheScene().filter(day => dayText(day).toLowerCase().startsWith(`${weekday} ${rest ?? ""}`));
  return [fits.find(day => day >= dayOf(state.time)) ?? fits.at(-1) ?? NaN, text.slice(named.length)];
}

// NaN if it is no time. A clock time is written as in a scenario, but here 9 is nine o'clock, and 930 half past.
function timeFrom(text) {
  if (!scene.clock) return text.trim() ? Number(text.replace(",", ".")) : NaN;
  const [day, typed] = typedDay(text.trim().toLowerCase());
  if (day !== null && !typed) return fromTheClock(DAY * day);
  const clock = typed.replace(/^(\d\d?)(?:\.?(\d\d))?(?![\d:])/, (_, hours, minutes = "00") => `${hours}:${minutes}`);
  const [match, hours, minutes, seconds = 0, , half, days] = clock.match(`^${scene.clock.pattern}$`) ?? [];
  if (!match) return NaN;
  const hour = half ? hours % 12 + 12 * (half === "p") : Number(hours);
  const onDay = day => fromTheClock(DAY * day + 3600 * hour + 60 * minutes + Number(seconds));
  if (day !== null) return onDay(day);
  if (days || hour >= 24) return onDay(Number(days ?? 0));
  // On the day that is shown, unless the plan has that time only on the day after or before, as in a night shift,
  // or only in the afternoon.
  const today = dayOf(state.time), outside = time => Math.max(scene.begins - time, time - scene.duration, 0);
  const afternoon = !half && hour < 12 ? [onDay(today + 0.5)] : [];
  return [onDay(today), ...afternoon, onDay(today + 1), onDay(today - 1)].reduce((best, time) => outside(time) < outside(best) ? time : best);
}
