// One dialog asks for all that a dispatcher enters. A change of the plan is shown before it is agreed to.
let question = null;

function addField(parent, {name, label, value = "", options, several, suggestions, placeholder = "", required}) {
  if (several) {
    const group = add(parent, "fieldset");
    add(group, "legend", {class: "muted"}, label);
    for (const option of several) {
      const line = add(group, "label");
      add(line, "input", {type: "checkbox", name, value: option}).checked = value.includes(option);
      line.append(option);
    }
    return;
  }
  const caption = add(parent, "label", {}, label), input = add(caption, options ? "select" : "input", {name, placeholder, autocomplete: "off"});
  for (const [text, code] of options ?? []) add(input, "option", {value: code}, text);
  if (value !== "" || !options) input.value = value ?? "";
  input.required = Boolean(required);
  if (!suggestions?.length) return;
  const list = add(parent, "datalist", {id: `suggested-${name}`});
  input.setAttribute("list", list.id);
  for (const text of suggestions) add(list, "option", {value: text});
}

// `events` makes them from what has been entered. Their ids stay, so that agreeing twice counts once.
function openDialog({title, fields = [], events, isRecord = false}) {
  question = {title, events, isRecord, id: `desk/${freshId()}`, agreed: null};
  setText(byId("question"), title);
  byId("fields").replaceChildren();
  for (const field of fields.filter(Boolean)) addField(byId("fields"), field);
  forgetForecast();
  byId("dialog").showModal();
  if (!fields.length) byId("form").requestSubmit();
}

function forgetForecast() {
  question.agreed = null;
  byId("forecast").replaceChildren();
  setText(byId("problem"), "");
  setText(byId("agree"), question.isRecord ? "Record" : "Preview");
}

async function submitDialog() {
  const asked = question, data = new FormData(byId("form"));
  const entered = {text: name => (data.get(name) ?? "").trim(), all: name => data.getAll(name)};
  const events = asked.agreed ?? asked.events(entered).map((event, number) => ({...event, id: `${asked.id}/${number}`}));
  if (asked.agreed || asked.isRecord) {
    await sendEvents(events);
    byId("dialog").close();
    return toast(`Done: ${asked.title}.`, () => undoEvents(events.map(event => event.id)));
  }
  const {summary} = await sendEvents(events, "preview");
  if (asked !== question || String([...data]) !== String([...new FormData(byId("form"))])) return;
  for (const words of summary) add(byId("forecast"), "li", {}, words);
  asked.agreed = events;
  setText(byId("agree"), "Agree");
}

byId("form").addEventListener("input", forgetForecast);
byId("dismiss").addEventListener("click", () => byId("dialog").close());
byId("form").addEventListener("submit", async event => {
  event.preventDefault();
  if (byId("form").ariaBusy) return;
  byId("form").ariaBusy = "true";
  setText(byId("problem"), "");
  await submitDialog().catch(error => setText(byId("problem"), error.message));
  byId("form").ariaBusy = null;
});

let toastTimer = null;

function toast(words, undo) {
  const note = byId("toast");
  note.textContent = words;
  note.hidden = false;
  if (undo) add(note, "button", {}, "Undo").addEventListener("click", () => attempt(undo));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => note.hidden = true, 12000);
}

async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message);
  }
}

// What people type, as the service reads it. An empty field is null.
const typedNumber = text => text === "" ? null : /^-?\d+([.,]\d+)?$/.test(text) ? Number(text.replace(",", ".")) : text;

function typedTime(text) {
  const time = text ? timeFrom(text) : null;
  if (Number.isNaN(time)) throw new Error(`"${text}" is no time. Type one such as ${timeText(state.time)}.`);
  return time;
}

function typedPast(text) {
  const time = typedTime(text);
  if (time > line.time && timeText(time) !== timeText(line.time)) throw new Error(`It is only ${timeText(line.time)}. Record what has happened, or leave the time empty.`);
  return time > line.time ? null : time;
}

function typedPlace(text) {
  const numbers = text.split(text.includes(";") ? ";" : /,\s*|\s+/).map(part => typedNumber(part.trim()));
  return numbers.length === 2 && numbers.every(number => typeof number === "number") ? numbers : text;
}
