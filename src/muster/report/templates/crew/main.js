// A crew's next stops, and its buttons.
const NAME = decodeURIComponent(location.pathname.slice("/crew/".length));
const TITLES = {task: "", break: "Break: ", charge: "Charge at ", depot: "Load at "};
const unanswered = new Map();  // the ids of what may not have counted, so that trying again counts once
let orders = null, isSending = false;

const firstJob = () => orders.stops.find(stop => stop.sort === "task");

function addLine(row, label, text) {
  const line = add(row, "p");
  add(line, "span", {class: "muted"}, `${label} `);
  line.append(text);
}

function drawStop(row, stop) {
  add(row, "h2", {}, `${stop.is_under_way ? "Now" : stop.when} \u00b7 ${TITLES[stop.sort]}${stop.name}`);
  if (stop.is_under_way) addLine(row, "Expected to end", stop.until); else if (stop.takes) addLine(row, "Takes", stop.takes);
  if (stop.leave) addLine(row, "Set off at", stop.leave);
  if (stop.window) addLine(row, "Window", stop.window);
  if (stop.team?.length > 1) addLine(row, "With", stop.team.filter(name => name !== NAME).join(", "));
  for (const [title, cell] of stop.columns ?? []) addLine(row, title, cell);
  if (stop.place) addLine(row, "Place", stop.place);
  if (stop.latlon) add(row, "a", {class: "button", href: `https://www.google.com/maps/dir/?api=1&destination=${stop.latlon}`, target: "_blank", rel: "noreferrer"}, "Navigate");
  if (!stop.isFirst) return;
  const buttons = add(row, "div", {class: "buttons"});
  const offer = (text, act, isMain) => add(buttons, "button", {"data-act": act, "data-job": stop.name, class: isMain ? "primary" : ""}, text);
  offer("Started", "started", !stop.is_under_way).disabled = stop.is_under_way;
  offer("Finished", "finished", stop.is_under_way);
  offer("Not home", "notHome");
  offer("Delayed", "askDelay");
}

function show(_, data) {
  orders = data;
  scene = {clock: data.clock};
  state.time = data.time;
  setText(byId("now"), timeText(data.time));
  byId("status").hidden = data.robot.status !== "out";
  const rows = data.stops.map(({start, finish, ...stop}) => ({
    ...stop,
    when: timeText(start),
    until: stop.is_under_way && timeText(finish),
    leave: data.next?.task === stop.name && data.next.leave > data.time && timeText(data.next.leave),
    isFirst: stop.sort === "task" && stop.name === firstJob().name,
  }));
  showRows(byId("stops"), rows.map((row, number) => ({...row, key: row.sort === "task" ? row.name : number})), row => row.key, drawStop);
  setText(byId("then"), data.next?.home ? "Then go home." : "");
  if (byId("last").dataset.id === (data.last?.id ?? "")) return;
  byId("last").dataset.id = data.last?.id ?? "";
  byId("last").textContent = data.last ? `Recorded: ${data.last.words}.` : "";
  if (data.last) add(byId("last"), "button", {"data-act": "undo"}, "Undo");
}

async function send(event) {
  const key = `${event.event} ${event.task} ${event.of}`, id = unanswered.get(key) ?? `crew/${NAME}/${freshId()}`;
  isSending = true;
  try {
    if (event.until === undefined) unanswered.set(key, id);
    await sendEvents([{...event, id}]);
    unanswered.clear();
    setText(byId("problem"), "");
  } catch (error) {
    setText(byId("problem"), error.message);
  }
  setTimeout(() => isSending = false, 400);  // a double tap must not reach the next job's button
}

// At a job, it lasts longer. On the way, the crew is out for so long.
function delay({minutes}) {
  const job = firstJob(), more = minutes * 60 / (scene.clock?.seconds ?? 60);
  byId("delay").close();
  if (job?.is_under_way) return send({event: "started", task: job.name, robots: job.team, until: Math.max(job.finish, orders.time) + more});
  return send({event: "out", robot: NAME, until: orders.time + more, note: "delayed"});
}

const teamOf = job => orders.stops.find(stop => stop.name === job).team;
const ACTIONS = {
  started: ({job}) => send({event: "started", task: job, robots: teamOf(job)}),
  finished: ({job}) => send({event: "finished", task: job, robots: teamOf(job)}),
  notHome: ({job}) => send({event: "abandoned", task: job, until: inAnHour()}),
  back: () => send({event: "back", robot: NAME}),
  undo: () => send({event: "undo", of: orders.last.id}),
  askDelay: () => byId("delay").showModal(),
  dismiss: () => byId("delay").close(),
  delay,
};

document.addEventListener("click", ({target}) => !isSending && ACTIONS[target.dataset.act]?.(target.dataset));
document.title = NAME;
setText(byId("name"), NAME);
follow(`stream?robot=${encodeURIComponent(NAME)}`, show, showConnection);
