// Talks to the service. A token comes in the address after a `#`, which browsers send to nobody.
const SILENCE = 8000, RETRY = 1000;  // in milliseconds
const TOKEN_KEY = `muster token ${location.pathname}`;

function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  localStorage.setItem(TOKEN_KEY, decodeURIComponent(location.hash.slice(7)));
  history.replaceState(null, "", location.pathname);
}
takeToken();
addEventListener("hashchange", takeToken);

async function request(path, {body, headers = {}, signal} = {}) {
  const token = localStorage.getItem(TOKEN_KEY);
  const options = {signal, headers: {...headers, ...token && {Authorization: `Bearer ${token}`}}};
  const reply = await fetch(`/api/${path}`, body ? {...options, method: "POST", body: JSON.stringify(body)} : options).catch(() => {
    throw new Error("The server did not answer, so this may not have counted. Try again.");
  });
  if (reply.ok) return reply;
  const {error} = await reply.json().catch(() => ({error: `The server failed, with status ${reply.status}.`}));
  throw Object.assign(new Error(error), {status: reply.status});
}

const ask = async (path, body) => (await request(path, {body})).json();
const inAnHour = () => state.time + 3600 / (scene.clock?.seconds ?? 60);
const freshId = () => [...crypto.getRandomValues(new Uint8Array(6))].map(byte => byte.toString(16).padStart(2, "0")).join("");

// Throws if some event does not count.
async function sendEvents(events, path = "events") {
  const answer = await ask(path, {events});
  if (answer.rejected) throw new Error(answer.rejected.map(each => each.reason.replace(/^event \d+: (task\.)?| \((event \d+|id [^)]*)\)/g, "")).join("\n"));
  return answer;
}

// The browser's own EventSource could send no token, and would not notice a server that has gone silent.
async function follow(path, onMessage, onConnection) {
  let lastId = "";
  while (true) {
    const abort = new AbortController();
    let watchdog = setTimeout(() => abort.abort(), SILENCE), text = "";
    try {
      const reply = await request(path, {signal: abort.signal, headers: lastId ? {"Last-Event-ID": lastId} : {}});
      const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => abort.abort(), SILENCE);
        onConnection(null);
        const blocks = (text + chunk.value).split("\n\n");
        text = blocks.pop();
        for (const block of blocks.filter(each => !each.startsWith(":"))) {
          const fields = Object.fromEntries(block.split("\n").map(line => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)]));
          lastId = fields.id ?? lastId;
          onMessage(fields.event ?? "line", JSON.parse(fields.data));
        }
      }
      onConnection(new Error("The server has stopped."));
    } catch (error) {
      onConnection(error);
    }
    clearTimeout(watchdog);
    abort.abort();
    await new Promise(resolve => setTimeout(resolve, RETRY));
  }
}

function showConnection(error) {
  const banner = byId("lost"), since = typeof scene === "object" ? ` What you see is from ${timeText(state.time)}.` : "";
  banner.hidden = !error;
  document.body.classList.toggle("stale", Boolean(error));
  if (error) setText(banner, error.status ? `The server refuses: ${error.message}.` : `The server is lost. Trying again.${since}`);
}

// Keeps the rows that have not changed, so that focus, selections and scrolling stay as they are.
function showRows(list, rows, keyOf, fill) {
  const old = new Map([...list.children].map(element => [element.dataset.key, element]));
  const again = list.contains(document.activeElement) ? bookmark(document.activeElement) : null;
  const wanted = rows.map(row => {
    const key = String(keyOf(row)), content = JSON.stringify(row);
    const element = old.get(key) ?? add(list, list.tagName === "TBODY" ? "tr" : "li", {"data-key": key});
    old.delete(key);
    if (element.content !== content) {
      element.replaceChildren();
      fill(element, row);
      element.content = content;
    }
    return element;
  });
  for (const element of old.values()) element.remove();
  wanted.forEach((element, index) => list.children[index] === element || list.insertBefore(element, list.children[index]));
  again?.()?.focus({preventScroll: true});
}
