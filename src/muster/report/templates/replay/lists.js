// The search, and what each site of a delivery still needs.
const MOST_FOUND = 12, MOST_AMOUNTS = 200;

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

function drawAmounts() {
  const sites = scene.sites.filter(site => site.left.length), list = byId("amounts");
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
