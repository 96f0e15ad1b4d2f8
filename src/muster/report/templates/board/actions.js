// All that a dispatcher can do. Each comes down to events.
const timeField = (name, label, time = null, placeholder = "") => ({name, label, placeholder, value: time === null ? "" : timeText(time)});
const crewField = (label, value) => ({name: "robots", label, several: [...robots.keys()], value});
const nextOnTheClock = time => scene.clock ? Math.ceil(time * scene.clock.seconds / scene.clock.grain - 1e-6) * scene.clock.grain / scene.clock.seconds : time;
const withoutNulls = fields => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

function placeField(name, label, position = "", required = true) {
  const placeholder = board.choices.coordinates === "latlon" ? "latitude, longitude" : board.choices.places.length ? "a name, or x, y" : "x, y";
  return {name, label, placeholder, required, value: [position].flat().join(", "), suggestions: board.choices.places};
}

// In the words of the user's sheet, if that has any.
function prizeField(value) {
  const words = Object.entries(board.choices.prizes), isListed = value === "" || words.some(([, prize]) => prize === value);
  if (words.length && isListed) return {name: "prize", label: "Priority", value, options: [["must be done", ""], ...words]};
  return {name: "prize", label: "Worth", value, placeholder: "empty: it must be done"};
}

const noteTitles = () => board.choices.columns.length ? board.choices.columns : ["note"];
const noteFields = (cells = []) => noteTitles().map((title, number) => ({name: `column-${number}`, label: title, value: Object.fromEntries(cells)[title] ?? ""}));
const needsField = (value = []) => board.choices.skills.length && {name: "needs", label: "Skills needed", several: board.choices.skills, value};

function enteredNote({text}) {
  const cells = noteTitles().map((title, number) => [title, text(`column-${number}`)]).filter(([, cell]) => cell);
  return cells.map(([title, cell]) => board.choices.columns.length ? `${title}: ${cell}` : cell).join("; ");
}

const jobFields = (stated = {}) => [
  placeField("position", "Place", stated.position ?? ""),
  {name: "duration", label: `Duration${board.choices.time_unit && ` (${board.choices.time_unit})`}`, value: stated.duration ?? "", required: true},
  timeField("release", "Earliest start", stated.release || null),
  timeField("latest_start", "Latest start", stated.latest_start),
  timeField("due", "Late after", stated.due),
  prizeField(stated.prize ?? ""),
];

const enteredJob = ({text}) => ({
  position: typedPlace(text("position")),
  ...Object.fromEntries(["duration", "prize"].map(name => [name, typedNumber(text(name))])),
  ...Object.fromEntries(["release", "latest_start", "due"].map(name => [name, typedTime(text(name))])),
});

function addedTasks(entered) {
  const {text, all} = entered, name = text("name");
  if (jobs.has(name)) throw new Error(`There is a task called ${name} already. Choose another name, or edit that task.`);
  const task = withoutNulls({name, ...enteredJob(entered), team_size: typedNumber(text("team_size"))});
  if (all("needs").length) task.needs = Object.fromEntries(all("needs").map(skill => [skill, 1]));
  task.note = enteredNote(entered);
  if (!text("drop")) return [task];
  const {due, prize, ...pickup} = task, amount = typedNumber(text("amount")) ?? 1;
  const drop = {name: `${name} drop`, position: typedPlace(text("drop")), duration: task.duration, delivers: name, due, prize};
  return [{...pickup, pickup: text("kind") ? {[text("kind")]: amount} : amount}, drop];
}

function record(title, name, event, fields, more = () => ({})) {
  const job = jobs.get(name), hasBegun = job.status === "under way", namesItsCrew = !hasBegun && event !== "abandoned";
  openDialog({
    title: `${title} ${name}`,
    isRecord: true,
    fields: [timeField("time", "At", null, "now"), ...fields, namesItsCrew && crewField("By", job.team)],
    events: entered => [withoutNulls({
      event, task: name, time: typedPast(entered.text("time")), robots: namesItsCrew ? entered.all("robots") : null, ...more(entered),
    })],
  });
}

async function undoEvents(ids) {
  await sendEvents(ids.map(id => ({event: "undo", of: id, id: `desk/${freshId()}`})));
  toast("Undone.");
}

async function download(name) {
  toast(`Writing ${name}\u2026`);
  const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(await (await request(name)).blob()), download: name});
  link.click();
  toast(`${name} is in your downloads.`);
}

const ACTIONS = {
  addJob() {
    const {goods} = board.choices;
    const moves = goods.length ? [placeField("drop", "Take goods on to", "", false), {name: "amount", label: "Amount", placeholder: "1"}] : [];
    openDialog({
      title: "Add a task",
      fields: [
        {name: "name", label: "Name", required: true}, {name: "team_size", label: "Crews needed", placeholder: "1"}, ...jobFields(), ...moves,
        goods.some(Boolean) && {name: "kind", label: "Goods", options: goods.map(kind => [kind, kind])},
        ...noteFields(), needsField(),
      ],
      events: entered => addedTasks(entered).map(task => ({event: "added", task})),
    });
  },

  deliverGoods: pickup => openDialog({
    title: `Deliver the goods of ${pickup}`,
    fields: [{name: "name", label: "Name", value: `${pickup} drop ${freshId().slice(0, 3)}`, required: true}, ...jobFields({duration: jobs.get(pickup)?.fields.duration})],
    events: entered => [{event: "added", task: withoutNulls({name: entered.text("name"), ...enteredJob(entered), delivers: pickup})}],
  }),

  editJob(name) {
    const {fields: stated, columns} = jobs.get(name), [fields, notes] = [jobFields(stated), noteFields(columns)];
    openDialog({title: `Edit ${name}`, fields: [...fields, ...notes, needsField(Object.keys(stated.needs))], events(entered) {
      const isEdited = field => entered.text(field.name) !== String(field.value), values = enteredJob(entered), needs = entered.all("needs");
      const changes = Object.fromEntries(fields.filter(isEdited).map(field => [field.name, values[field.name]]));
      if (notes.some(isEdited)) changes.note = enteredNote(entered);
      if (String(needs) !== String(Object.keys(stated.needs).sort())) changes.needs = Object.fromEntries(needs.map(skill => [skill, stated.needs[skill] ?? 1]));
      if (!Object.keys(changes).length) throw new Error("Nothing has been changed.");
      return [{event: "edited", task: name, changes}];
    }});
  },

  handOver: name => openDialog({title: `Hand ${name} to another crew`, fields: [crewField("Crew", [])], events({all}) {
    if (!all("robots").length) throw new Error("Choose a crew.");
    return [{event: "edited", task: name, changes: {robots: all("robots")}}];
  }}),

  pin: name => openDialog({
    title: `Pin ${name}`,
    fields: [timeField("start", "Fixed start", nextOnTheClock(jobs.get(name).start), "empty: any"), crewField("Crew", jobs.get(name).team)],
    events: ({text, all}) => [{event: "edited", task: name, changes: withoutNulls({robots: all("robots"), start: typedTime(text("start"))})}],
  }),

  unpin: name => openDialog({title: `Unpin ${name}`, events: () => [{event: "edited", task: name, changes: {robots: null, start: null}}]}),
  cancelJob: name => openDialog({title: `Cancel ${name}`, events: () => [{event: "cancelled", task: name}]}),
  recordStart: name => record("Start of", name, "started", [timeField("until", "Expected to end", null, "as estimated")], ({text}) => ({until: typedTime(text("until"))})),
  recordFinish: name => record("Finish of", name, "finished", []),
  recordNotHome: name => record("Nobody home at", name, "abandoned", [timeField("until", "Try again from", null, "in an hour")], ({text}) => ({until: typedTime(text("until")) ?? inAnHour()})),

  takeOut(chosen) {
    const {chargers, resources, lanes} = board.choices, sorts = {robot: [...robots.keys()], charger: chargers, resource: resources, lane: lanes};
    const options = Object.entries(sorts).flatMap(([sort, names]) => names.map(name => [`${sort} ${[name].flat().join(" to ")}`, JSON.stringify([sort, name])]));
    openDialog({
      title: "Take out of service",
      fields: [{name: "subject", label: "What", options, value: chosen ? JSON.stringify(chosen) : ""}, timeField("until", "Until", null, "further notice")],
      events: ({text}) => [withoutNulls({event: "out", ...Object.fromEntries([JSON.parse(text("subject"))]), until: typedTime(text("until"))})],
    });
  },

  async bringBack([sort, name]) {
    const id = `desk/${freshId()}/0`;
    await sendEvents([{event: "back", [sort]: name, id}]);
    toast(`${[name].flat().join(" to ")} is back in service.`, () => undoEvents([id]));
  },

  // The events of one dialog are undone together.
  undo(id) {
    const group = id.match(/^desk\/\w+\//)?.[0];
    return undoEvents(board.news.map(event => event.id).filter(other => other === id || (group && other?.startsWith(group))));
  },

  async tick(task) {
    const call = board.calls.find(each => each.task === task);
    await ask("calls", {task, start: call.to_tell});
    toast(`${task} has been told.`, async () => { await ask("calls", {task, start: call.told}); toast("Undone."); });
  },

  async pause(robot) {
    await ask("pause", {robot, paused: true});
    toast(`${robot ?? "Every robot"} is being told to pause.`);
  },

  async resume(robot) {
    await ask("pause", {robot, paused: false});
    toast(`${robot ?? "Every robot"} is being told to resume.`);
  },

  async tryAgain(task) {
    await ask("retry", {task});
    toast(`${task} will be tried again.`);
  },

  async openCrewPage(name) {
    const address = new URL((await ask("crews"))[name], location.href).href;
    toast("Send the crew this link: ");
    add(byId("toast"), "a", {href: address, target: "_blank"}, address);
  },

  downloadPlan: () => download("plan.xlsx"),
  closeDay: () => download("day.xlsx"),
};
