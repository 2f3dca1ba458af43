import { get } from "./api.js";
import { approvalOf } from "./approval.js";
import { callOf } from "./call.js";
import { drawChart } from "./chart.js";
import { $, choice, clock, code, el, empty, fill, latest, pause, problem, verdictBadge } from "./dom.js";

const mostRows = 1000;
const rows = $("#rows");

let openedID;
/** The opened call as last shown, in JSON. */
let shownCall;
/** Is told when the log or the policy has changed. It is set once the view has started. */
let changed;
/** The ids of the denials whose one-time approval has been used. */
const spent = new Set();

const verdict = choice($("#verdict"), filterChanged);
const filter = () => ({ verdict: verdict(), agent: $("#agent-filter").value, text: $("#search").value.trim() });

export function start(onChange) {
  if (changed) return;
  changed = onChange;
  $("#search").addEventListener("input", filterChanged);
  $("#search").addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !$("#search").value) return;
    $("#search").value = "";
    filterChanged();
  });
  $("#agent-filter").addEventListener("change", () => {
    filterChanged();
    drawChart();
  });
  if (!openedID) close();
  follow();
  drawChart();
}

/** Takes the search and the opened call from the address, which is how they outlast a reload. */
export function show(argument) {
  if (argument) {
    const asked = new URLSearchParams(argument);
    $("#search").value = asked.get("text") ?? "";
    $("#verdict").querySelector(`[value="${CSS.escape(asked.get("verdict") ?? "")}"]`)?.click();
    fill($("#agent-filter"), [{ id: asked.get("agent") ?? "", label: asked.get("agent") }]);
    if (changed) [follow, drawChart].forEach((draw) => draw());
    if (asked.has("call")) open(asked.get("call"));
  }
  remember();
  refresh();
}

export async function refresh() {
  if (openedID) load(openedID);
  const agents = await get("agents").catch(() => []);
  fill($("#agent-filter"), [{ id: "", label: "All agents" }, ...agents.filter(({ id }) => !id.includes("/"))]);
}

function remember() {
  const state = new URLSearchParams(Object.entries({ ...filter(), call: openedID }).filter(([, value]) => value));
  if (!$("#activity").hidden) history.replaceState(null, "", state.size > 0 ? `#activity/${state}` : "#activity");
}

/** Closes the call, since its buttons would otherwise be the next stop after a list that does not hold it. */
function filterChanged() {
  close();
  if (changed) follow();
}

/** Shows the newest entries, and then each that arrives, until the filter changes. */
const follow = latest(async (signal) => {
  for (let head, revision, approved; !signal.aborted; await pause(150)) {
    try {
      const page = await get("entries", head === undefined ? filter() : { ...filter(), after: head, revision }, signal);
      report("allow", "Live");
      if (page.head < head) {
        head = undefined; // The log was begun anew.
        continue;
      }
      // More arrived than a page holds, so what is shown would have a gap.
      if (head === undefined || page.rest) {
        rows.replaceChildren(...page.rows.map(rowOf));
        drawEnd(page.rest);
      } else if (page.rows.length > 0) {
        prepend(page.rows);
      }
      select(openedID);
      markApproved(page);
      if (head !== undefined && page.head > head) drawChart.soon();
      const isOfPolicy = revision !== undefined && (page.revision !== revision || page.approved.join() !== approved);
      if (isOfPolicy || page.head > head) changed(isOfPolicy);
      [head, revision, approved] = [page.head, page.revision, page.approved.join()];
    } catch (error) {
      if (signal.aborted) return;
      report("deny", "Reconnecting");
      if (head === undefined || error.status) $("#feed-end").replaceChildren(problem(error));
      // Any view may have failed meanwhile, so the next answer counts as a change.
      [head, revision] = [undefined, -1];
      await pause(2000);
    }
  }
});

function markApproved(page) {
  for (const id of page.spent) spent.add(id);
  const approved = new Set(page.approved);
  for (const button of rows.querySelectorAll("button")) {
    button.querySelector(".answer").textContent = approved.has(button.dataset.id) ? "Approved · " : spent.has(button.dataset.id) ? "Approved and used · " : "";
  }
}

function report(tone, words) {
  const status = $("#connection");
  if (status.textContent !== words) status.textContent = words;
  status.dataset.tone = tone;
}

function prepend(arrived) {
  const wasEmpty = rows.childElementCount === 0;
  const items = arrived.map(rowOf);
  for (const item of items) item.classList.add("fresh");
  rows.prepend(...items);
  if (rows.childElementCount > mostRows) {
    while (rows.childElementCount > mostRows) rows.lastChild.remove();
    drawEnd(rows.lastChild.dataset.seq);
  } else if (wasEmpty && !$("#feed-end button")) {
    drawEnd(0);
  }
}

function drawEnd(rest) {
  const older = rest && el("button", { type: "button", onclick: () => loadOlder(rest) }, "Look further back");
  let nothing;
  if (rows.childElementCount > 0) nothing = "";
  else if (Object.values(filter()).some(Boolean)) nothing = empty(rest ? "No recent match" : "No match", "New calls that match will appear here.");
  else nothing = empty("No calls yet", "Run ", code("remit init"), " in a project and start your agent. Each decision appears here as it is made.");
  $("#feed-end").replaceChildren(...[nothing, older].filter(Boolean));
}

const loadOlder = latest(async (signal, before) => {
  const asked = filter();
  const page = await get("entries", { ...asked, before }, signal);
  if (JSON.stringify(asked) !== JSON.stringify(filter())) return;
  rows.append(...page.rows.map(rowOf));
  markApproved(page);
  drawEnd(page.rest);
}, (error) => $("#feed-end").replaceChildren(problem(error)));

function rowOf(row) {
  const isOpen = row.id === openedID;
  return el("li", { "data-seq": row.seq },
    el("button", { type: "button", "data-id": row.id, "data-verdict": row.verdict, "aria-current": isOpen && "true", tabindex: isOpen ? "0" : "-1", onclick: () => open(row.id) },
      verdictBadge(row.verdict),
      code(row.subject || row.tool),
      el("time", { datetime: row.time }, clock(row.time, true)),
      el("small", {}, el("b", { class: "answer" }), row.verdict ? [row.tool || row.point, row.reason].filter(Boolean).join(" · ") : "Policy"),
      el("small", { class: "who" }, row.agent || "you")));
}

function select(id) {
  openedID = id;
  for (const button of rows.querySelectorAll("button")) {
    const isOpen = button.dataset.id === id;
    button.ariaCurrent = isOpen ? "true" : null;
    button.tabIndex = isOpen ? 0 : -1;
  }
  // The list is one stop for Tab: the opened row, or else the list itself, which opens its first.
  rows.tabIndex = rows.querySelector("[aria-current]") ? -1 : 0;
}

function open(id) {
  select(id);
  remember();
  // Until the new call is shown, no button may approve the old one.
  [$("#detail").inert, shownCall] = [true, undefined];
  load(id);
}

const load = latest(async (signal, id) => {
  const call = await get(`entries/${encodeURIComponent(id)}`, {}, signal);
  if (id !== openedID || shownCall === JSON.stringify(call)) return;
  shownCall = JSON.stringify(call);
  showDetail(el("button", { type: "button", class: "close", onclick: close }, "Close"), callOf(call), call.once && approvalOf(call, () => open(id)));
}, (error) => {
  shownCall = undefined;
  showDetail(problem(error));
});

function showDetail(...parts) {
  $("#detail").replaceChildren(...parts.filter(Boolean));
  $("#detail").inert = false;
}

function close() {
  select(undefined);
  remember();
  const key = (name) => el("kbd", {}, name);
  showDetail(empty("Open a call", "See what it needed, word by word, and approve it if it was denied.", el("br"), el("br"),
    key("↑"), " ", key("↓"), " move  ·  ", key("a"), " go to approval  ·  ", key("/"), " search"));
}

function step(by) {
  const current = rows.querySelector("[aria-current]")?.parentElement;
  const next = current ? (by > 0 ? current.nextElementSibling : current.previousElementSibling) : rows.firstElementChild;
  next?.firstChild.focus();
  next?.firstChild.click();
}

rows.addEventListener("focus", () => rows.matches(":focus-visible") && step(1));

export const keys = new Map([
  ["ArrowDown", () => step(1)],
  ["j", () => step(1)],
  ["ArrowUp", () => step(-1)],
  ["k", () => step(-1)],
  ["a", () => $("#detail .approval button:enabled")?.focus()],
  ["/", () => $("#search").focus()],
  ["Escape", close],
]);
