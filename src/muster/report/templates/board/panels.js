// The lists of the board. `line` is the dispatcher's last answer, and `board` all the rest.
const MOST_JOBS = 150;
const IS_LISTED = {"to do": ["under way", "planned"], "left out": ["left out"], done: ["done"], cancelled: ["cancelled"]};
let line = null, board = null, jobs = new Map();

const actionButton = (parent, text, act, subject, kind = "") => add(parent, "button", {"data-act": act, "data-subject": JSON.stringify(subject), class: kind}, text);
const stateLabel = (parent, text) => add(parent, "span", {class: "state", "data-state": text}, text);

function nameButton(parent, name) {
  if (tasks.has(name)) add(parent, "button", {class: "link", "data-task": name}, name);
  else if (robots.has(name)) add(parent, "button", {class: "link", "data-choose": name}, name);
  else add(parent, "b", {}, name);
}

function showHeader() {
  const alerts = line.alerts.length + board.warnings.length;
  document.title = `${alerts ? `(${alerts}) ` : ""}${board.title} \u00b7 Muster`;
  setText(byId("title"), board.title);
  byId("counts").replaceChildren();
  for (const name of ["done", "under way", "planned", "left out"]) {
    const count = add(byId("counts"), "span", {class: "muted"});
    add(count, "b", {style: "color: var(--ink)"}, board.counts[name] ?? 0);
    count.append(` ${name}`);
  }
}

// What is out of service can be taken back from its alert.
function subjectOf(alert) {
  const closed = board.choices.closed.find(([sort, name]) => alert.message.startsWith(`The ${sort} `) && [name].flat().every(part => alert.subject.includes(part)));
  return alert.kind !== "out" ? null : closed ?? (robots.has(alert.subject) ? ["robot", alert.subject] : null);
}

function showAlerts() {
  const rows = [...line.alerts, ...board.warnings].map(alert => ({...alert, out: subjectOf(alert), isKnown: tasks.has(alert.subject) || robots.has(alert.subject)}));
  showRows(byId("alerts"), rows, alert => alert.message, (row, alert) => {
    add(row, "span", {}, alert.message);
    if (alert.out) actionButton(row, "Back in service", "bringBack", alert.out);
    else if (alert.kind === "goods" && alert.message.includes("delivery is cancelled")) actionButton(row, "Deliver them", "deliverGoods", alert.subject);
    else if (alert.kind === "failed") actionButton(row, "Try again", "tryAgain", alert.subject);
    else if (alert.isKnown) add(row, "button", {[tasks.has(alert.subject) ? "data-task" : "data-choose"]: alert.subject}, "Show");
  });
}

function showCalls() {
  const toldText = call => ({new: "has not been told", again: "was told that nobody would come"})[call.why] ?? `was told ${timeText(call.told)}`;
  const toTell = call => call.to_tell === null ? {dropped: "nobody can come today", cancelled: "it is cancelled"}[call.why] : timeText(call.to_tell);
  const rows = board.calls.map(call => ({task: call.task, columns: call.columns, told: toldText(call), tell: toTell(call)}));
  setText(byId("calls-title"), rows.length ? `Calls to make: ${rows.length}` : "Calls");
  showRows(byId("calls"), rows, call => call.task, (row, call) => {
    const words = add(row, "span");
    nameButton(words, call.task);
    words.append(` ${call.told}. Tell them: `);
    add(words, "b", {}, call.tell);
    if (call.columns.length) add(words, "small", {}, call.columns.map(([title, cell]) => `${title}: ${cell}`).join(" \u00b7 "));
    actionButton(row, "Told", "tick", call.task);
  });
}

function showNews() {
  showRows(byId("news"), board.news, event => event.id ?? `${event.time} ${event.words}`, (row, event) => {
    row.classList.toggle("undone", event.is_undone);
    add(row, "time", {class: "muted"}, timeText(event.time));
    add(row, "span", {}, event.words);
    if (event.id && !event.is_undone && !event.id.startsWith("fleet/")) actionButton(row, "Undo", "undo", event.id, "link");
  });
}

function stopText(stop) {
  if (!stop) return "";
  const name = stop.task ?? stop.break ?? stop.depot ?? (stop.charge ? `charge at ${stop.charge}` : stop.home ? "home" : "park");
  return `${name} at ${timeText(stop.start)}`;
}

function robotRow(name) {
  const {status, task, charge, goods, condition} = line.robots[name], full = board.choices.batteries[name];
  const gauges = [full && `${Math.round(100 * charge / full)}%`, goods.length && `has ${goods.join(", ")}`].filter(Boolean).join(", ");
  return {name, status, task, gauges, condition, next: stopText(line.next[name]), colour: robots.get(name)?.colour};
}

const conditionText = ({connection, mode}) => [connection, mode?.toLowerCase()].filter(Boolean).join(", ");

function showRobots() {
  const hasRealRobots = Object.values(line.robots).some(robot => robot.condition);
  for (const button of document.querySelectorAll("header [data-subject=null]")) button.hidden = !hasRealRobots;
  showRows(byId("robots"), Object.keys(line.robots).map(robotRow), robot => robot.name, (row, robot) => {
    const [name, now] = [add(row, "td"), add(row, "td")];
    add(name, "span", {style: `color: ${robot.colour}`, "aria-hidden": true}, "\u25c6\u00a0");
    add(name, "button", {class: "link", "data-choose": robot.name}, robot.name);
    stateLabel(now, robot.condition?.is_paused ? "paused" : robot.status);
    now.append(" ");
    if (robot.task) add(now, "button", {class: "link", "data-task": robot.task}, robot.task);
    if (robot.gauges) add(now, "span", {class: "muted"}, ` \u00b7 ${robot.gauges}`);
    if (robot.condition) add(now, "small", {}, conditionText(robot.condition));
    for (const error of robot.condition?.errors ?? []) add(now, "small", {class: "late"}, error);
    add(row, "td", {}, robot.next);
  });
}

function showJobs() {
  const sought = folded(byId("search").value), states = sought ? null : IS_LISTED[byId("filter").value];
  const isListed = job => (!states || states.includes(job.status)) && folded(`${job.name} ${job.about}`).includes(sought);
  const listed = board.jobs.filter(isListed).sort((a, b) => (a.start ?? Infinity) - (b.start ?? Infinity) || 0);
  const text = time => time === null ? "" : timeText(time);
  const rows = listed.slice(0, MOST_JOBS).map(job => ({...job, start: text(job.start), planned: text(job.planned)}));
  setText(byId("more-jobs"), listed.length > MOST_JOBS ? `and ${listed.length - MOST_JOBS} more` : listed.length ? "" : "There are none.");
  showRows(byId("jobs"), rows, job => job.name, (row, job) => {
    const [name, start, crew] = [add(row, "td"), add(row, "td", {style: "white-space: nowrap"}, job.start), add(row, "td", {}, job.team.join(", "))];
    nameButton(name, job.name);
    const about = add(name, "small");
    if (job.status !== "planned") stateLabel(about, job.status);
    about.append(` ${job.about}`);
    if (job.planned && job.planned !== job.start) add(start, "small", {}, `was ${job.planned}`);
    if (job.late) add(start, "small", {class: "late"}, `${job.late} late`);
    if (job.fields.robots.length || job.fields.start !== null) add(crew, "small", {}, "pinned");
  });
}

function drawJobButtons(panel, job) {
  const buttons = add(panel, "div", {class: "actions"}), offer = (text, act) => actionButton(buttons, text, act, job.name);
  if (job.status === "done") return;
  if (job.status !== "under way") offer("Started", "recordStart");
  offer("Finished", "recordFinish");
  offer("Not home", "recordNotHome");
  offer("Edit", "editJob");
  if (job.status !== "under way") offer("Hand to", "handOver");
  if (job.fields.robots.length || job.fields.start !== null) offer("Unpin", "unpin"); else if (job.status === "planned") offer("Pin", "pin");
  offer("Cancel task", "cancelJob");
}

function drawRobotCard(panel, name) {
  const robot = robotRow(name);
  panel.hidden = false;
  add(panel, "button", {id: "close"}, "Close");
  add(panel, "h2", {}, name);
  addFact(panel, "Now").append([robot.status, robot.task, robot.gauges].filter(Boolean).join(", "));
  addFact(panel, "Next").append(robot.next || "nothing");
  if (robot.condition) addFact(panel, "Link").append(conditionText(robot.condition));
  for (const error of robot.condition?.errors ?? []) addFact(panel, "Error").append(error);
  const buttons = add(panel, "div", {class: "actions"});
  if (robot.condition?.is_paused) actionButton(buttons, "Resume", "resume", name);
  else if (robot.condition) actionButton(buttons, "Pause", "pause", name);
  if (robot.status === "out") actionButton(buttons, "Back in service", "bringBack", ["robot", name]);
  else actionButton(buttons, "Take out of service", "takeOut", ["robot", name]);
  if (!robot.condition) actionButton(buttons, "The crew's page", "openCrewPage", name);
}
