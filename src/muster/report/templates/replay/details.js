// The search, the chosen task, and what each site of a delivery still needs.
const MOST_FOUND = 12, MOST_AMOUNTS = 200;
const folded = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

// Those whose name is the text, then those whose name has it, then those whose note has it.
function findTasks(text) {
  const sought = folded(text), all = [...tasks.values()];
  const tests = [site => folded(site.name) === sought, site => folded(site.name).includes(sought), site => folded(site.job.note).includes(sought)];
  return sought ? [...new Set(tests.flatMap(test => all.filter(test)))] : [];
}

function listFound(text, found) {
  const list = byId("found");
  list.replaceChildren();
  for (const site of found.length > 1 ? found.slice(0, MOST_FOUND) : []) add(list, "button", {"data-task": site.name}, site.name);
  if (found.length > MOST_FOUND) add(list, "span", {class: "muted"}, `and ${found.length - MOST_FOUND} more`);
  if (text.trim() && !found.length) add(list, "span", {}, "No task has that in its name or its note.");
}

function addFact(panel, name) {
  const fact = add(panel, "p");
  add(fact, "span", {class: "muted"}, `${name} `);
  return fact;
}

function addLinks(fact, names, attribute, remark = () => "") {
  names.forEach((name, index) => {
    add(fact, "button", {class: "link", [attribute]: name}, name);
    fact.append(remark(name) + (index < names.length - 1 ? ", " : " "));
  });
}

// Gives the functions that bring it up to the time shown.
function drawDetails() {
  const panel = byId("details"), site = state.task;
  panel.replaceChildren();
  panel.hidden = !site;
  if (!site) return [];
  const {facts, team, after, last_to_arrive: last, last_break: pause} = site.job;
  add(panel, "button", {"data-task": ""}, "Close");
  add(panel, "h2", {}, site.name);
  if (team.length) addLinks(addFact(panel, "Team"), team, "data-choose");
  for (const [name, text] of facts) addFact(panel, name).append(text);
  const waits = addFact(panel, "Waits for");
  addLinks(waits, after, "data-task", name => tasks.get(name).done === null ? " (not done)" : ` (ends ${timeText(tasks.get(name).done)})`);
  if (last) addLinks(waits, [last], "data-choose", () => " (arrives last)");
  if (pause) addLinks(waits, [pause[0]], "data-choose", () => ` (on its break: ${pause[1]})`);
  if (!after.length && !last && !pause) waits.append("nobody");
  if (!site.left.length) return [];
  const amount = add(addFact(panel, "Now"), "b", {"aria-live": "off"});
  return [() => setText(amount, stillNeeded(site))];
}

function drawAmounts() {
  const sites = replay.sites.filter(site => site.left.length), list = byId("amounts");
  if (!sites.length || sites.length > MOST_AMOUNTS) return [];
  const heading = add(list, "h2");
  const amounts = sites.map(site => {
    const entry = add(list, "p");
    addLinks(entry, [site.name], "data-task");
    const amount = add(entry, "span");
    return () => setText(amount, stillNeeded(site));
  });
  return [() => setText(heading, `What each site still needs at ${momentText()}`), ...amounts];
}
