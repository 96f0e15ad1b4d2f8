// Follows the service, and hands clicks to the actions.
let isFetching = false, isOutdated = false, isPressed = false, isUndrawn = false;

function drawDetails() {
  const panel = byId("details"), again = panel.contains(document.activeElement) && bookmark(document.activeElement), {scrollTop} = panel;
  drawCard();
  if (state.task) drawJobButtons(panel, jobs.get(state.task.name));
  else if (state.robot && !state.pile) drawRobotCard(panel, state.robot.name);
  panel.scrollTop = scrollTop;
  if (again) again()?.focus({preventScroll: true});
}

function showLine() {
  if (!line || !board || isPressed) return;
  setText(byId("now"), timeText(line.time));
  showAlerts();
  showRobots();
}

// Nothing is redrawn under a pointer that is down, or its click would be lost.
function draw() {
  isUndrawn = !line || !board || isPressed;
  if (isUndrawn) return;
  const again = byId("gantt").contains(document.activeElement) && bookmark(document.activeElement);
  for (const show of [showHeader, showLine, showCalls, showNews, showJobs, drawDetails]) show();
  for (const update of [...drawMap(), ...drawChart()]) update();
  if (again) again()?.focus({preventScroll: true});
}

async function fetchBoard() {
  isOutdated = true;
  if (isFetching) return;
  isFetching = true;
  try {
    while (isOutdated) {
      isOutdated = false;
      board = await ask("board");
      jobs = new Map(board.jobs.map(job => [job.name, job]));
      loadScene(board.scene);
      state.time = scene.now;
      draw();
    }
  } catch (error) {
    showConnection(error);
  }
  isFetching = false;
}

function onMessage(sort, data) {
  if (sort === "board") {
    byId("fault").hidden = !data.fault;
    setText(byId("fault"), data.fault);
    return fetchBoard();
  }
  line = data;
  if (isUndrawn) draw(); else showLine();
}

function onConnection(error) {
  showConnection(error);
  if (![401, 403].includes(error?.status) || byId("token")) return;
  const form = add(document.querySelector("header"), "form", {id: "token"});
  const input = add(form, "input", {type: "password", placeholder: "The dispatcher's token", "aria-label": "Token"});
  form.append(" ");
  add(form, "button", {}, "Sign in");
  form.addEventListener("submit", event => {
    event.preventDefault();
    localStorage.setItem(TOKEN_KEY, input.value.trim());
    location.reload();
  });
}

function choose({task = null, pile = null, robot = null}, element) {
  if (element) noteOpener(element);
  [state.task, state.pile, state.robot] = [task, pile, robot];
  draw();
  if (element) byId("details").focus({preventScroll: true}); else returnToOpener();
}

document.addEventListener("click", event => {
  const {target} = event, lane = target.closest(".lane"), work = lane && pointedAt(lane, event)[1]?.work;
  const button = target.closest("[data-act], [data-task], [data-choose]"), mark = target.closest(".site");
  const {act, subject, task, choose: robot} = button?.dataset ?? {};
  if (target.id === "close") choose({});
  else if (act && board) attempt(() => ACTIONS[act](subject && JSON.parse(subject)));
  else if (tasks?.has(task ?? work)) choose({task: tasks.get(task ?? work)}, button ?? lane);
  else if (robot !== undefined) choose({robot: robots.get(robot)}, button);
  else if (piles.has(mark)) choose({pile: piles.get(mark)}, mark);
});
document.addEventListener("keydown", event => event.key === "Escape" && !byId("dialog").open && choose({}));
document.addEventListener("pointerdown", ({target}) => isPressed = !target.closest("select, dialog"));
for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
  document.addEventListener(name, () => {
    isPressed = false;
    setTimeout(() => isUndrawn && draw());
  });
}
for (const id of ["search", "filter"]) byId(id).addEventListener("input", () => board && showJobs());
byId("zoom").addEventListener("change", draw);
addEventListener("resize", draw);
follow("stream?board", onMessage, onConnection);
