// The card of the chosen job, or of a point with several. It lies over the page, which stays where it is.
const MOST_IN_A_PILE = 100;
let opener = null;  // gives the element that had the focus before the card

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

function drawWaitsFor(panel, {after, queue, last_to_arrive: last, last_break: pause}) {
  const waits = addFact(panel, "Waits for"), earlier = after.filter(name => tasks.has(name));
  addLinks(waits, earlier, "data-task", name => tasks.get(name).done === null ? " (not done)" : ` (ends ${timeText(tasks.get(name).done)})`);
  if (last) addLinks(waits, [last], "data-choose", () => " (arrives last)");
  if (pause) addLinks(waits, [pause[0]], "data-choose", () => ` (on its break: ${pause[1]})`);
  if (queue) {
    const [pool, holder, length] = queue;
    waits.append(`${pool}, for ${length}, behind `);
    addLinks(waits, [holder], tasks.has(holder) ? "data-task" : "data-choose");
  }
  if (!earlier.length && !last && !pause && !queue) scene.is_live ? waits.remove() : waits.append("nobody");
}

// Those that are still to do come first, by their starts.
function drawPileCard(panel) {
  const start = site => site.job.start ?? Infinity, known = state.pile.filter(isKnown);
  const sorted = known.toSorted((a, b) => isDone(a) - isDone(b) || start(a) - start(b));
  add(panel, "h2", {}, `${known.length} tasks at this place`);
  for (const site of sorted.slice(0, MOST_IN_A_PILE)) {
    const line = add(panel, "p");
    addLinks(line, [site.name], "data-task");
    line.append(site.job.start === null ? "left out" : `${isDone(site) ? "done; " : ""}${timeText(site.job.start)}, ${site.job.team.join(", ")}`);
  }
  if (known.length > MOST_IN_A_PILE) add(panel, "p", {class: "muted"}, `and ${known.length - MOST_IN_A_PILE} more; search for one by its name`);
}

// Gives the functions that bring it up to the time shown.
function drawCard() {
  const panel = byId("details"), site = state.task;
  panel.replaceChildren();
  panel.hidden = !site && !state.pile;
  if (panel.hidden) return [];
  add(panel, "button", {id: "close"}, "Close");
  if (!site) {
    drawPileCard(panel);
    return [];
  }
  const {facts, team, pickup, drop} = site.job;
  add(panel, "h2", {}, site.name);
  if (team.length) addLinks(addFact(panel, "Team"), team, "data-choose");
  for (const [name, text] of facts) addFact(panel, name).append(text);
  if (tasks.has(pickup)) addLinks(addFact(panel, "Goods from"), [pickup], "data-task");
  if (tasks.has(drop)) addLinks(addFact(panel, "Goods go to"), [drop], "data-task");
  drawWaitsFor(panel, site.job);
  if (!site.left.length) return [];
  const amount = add(addFact(panel, "Now"), "b", {"aria-live": "off"});
  return [() => setText(amount, stillNeeded(site))];
}

function noteOpener(element) {
  if (byId("details").hidden) opener = bookmark(element);
}

function returnToOpener() {
  opener?.()?.focus({preventScroll: true});
  opener = null;
}
