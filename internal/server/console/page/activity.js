import { get } from "./api.js";
import { approvalOf } from "./approval.js";
import { callOf } from "./call.js";
import { drawChart } from "./chart.js";
import { $, choice, clock, code, el, empty, fill, latest, pause, problem, verdictBadge } from "./dom.js";

const mostRows = 1000;
const rows = $("#rows");

let openedID;
let isStarted = false;

const verdict = choice($("#verdict"), () => follow());
const filter = () => ({ verdict: verdict(), agent: $("#agent-filter").value, text: $("#search").value.trim() });

export function start() {
  if (isStarted) return;
  isStarted = true;
  $("#search").addEventListener("input", () => follow());
  $("#agent-filter").addEventListener("change", () => {
    follow();
    drawChart();
  });
  close();
  follow();
  drawChart();
}

export async function show() {
  const agents = await get("agents").catch(() => []);
  fill($("#agent-filter"), [{ id: "", label: "All agents" }, ...agents.filter(({ id }) => !id.includes("/"))]);
}

/** Shows the newest entries, and then each that arrives, until the filter changes. */
const follow = latest(async (signal) => {
  for (let head; !signal.aborted; await pause(150)) {
    try {
      const page = await get("entries", head === undefined ? filter() : { ...filter(), after: head }, signal);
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
      if (head !== undefined && page.head > head) drawChart.soon();
      head = page.head;
    } catch (error) {
      if (signal.aborted) return;
      report("deny", "Reconnecting");
      if (head === undefined || error.status) $("#feed-end").replaceChildren(problem(error));
      head = undefined;
      await pause(2000);
    }
  }
});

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
  drawEnd(page.rest);
}, (error) => $("#feed-end").replaceChildren(problem(error)));

function rowOf(row) {
  const isOpen = row.id === openedID;
  return el("li", { "data-seq": row.seq },
    el("button", { type: "button", "data-id": row.id, "data-verdict": row.verdict, "aria-current": isOpen && "true", tabindex: isOpen ? "0" : "-1", onclick: () => open(row.id) },
      verdictBadge(row.verdict),
      code(row.subject || row.tool),
      el("time", { datetime: row.time }, clock(row.time, true)),
      el("small", {}, row.verdict ? [row.tool || row.point, row.reason].filter(Boolean).join(" · ") : "Policy"),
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
  rows.tabIndex = id ? -1 : 0;
}

const open = latest(async (signal, id) => {
  select(id);
  // Until the new call is shown, no button may approve the old one.
  $("#detail").inert = true;
  const call = await get(`entries/${encodeURIComponent(id)}`, {}, signal);
  if (id === openedID) showDetail(callOf(call), call.once && approvalOf(call));
}, (error) => showDetail(problem(error)));

function showDetail(...parts) {
  $("#detail").replaceChildren(...parts.filter(Boolean));
  $("#detail").inert = false;
}

function close() {
  select(undefined);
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
