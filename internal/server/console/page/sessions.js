import { get, post } from "./api.js";
import { $, badge, clock, code, el, empty, latest, problem, replace, verdictBadge } from "./dom.js";

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const linkTo = (session) => `#sessions/${encodeURIComponent(session.id)}`;

let asked;
/** The call whose changes are shown, or "" for the whole session's. */
let chosenCall = "";
/** What the last undo or stop printed. */
let result;
/** How many pages of its calls are shown. */
let pages = 1;
/** The key of the button that has had its first press. A busy session's are drawn anew each second. */
let pressed;

export function show(argument) {
  [asked, chosenCall, result, pages, pressed] = [argument, "", undefined, 1, undefined];
  refresh();
}

export const followsLog = true;

export const refresh = latest(async (signal) => {
  const sessions = await get("sessions", {}, signal);
  const current = asked ? sessions.find(({ id }) => encodeURIComponent(id) === asked) : sessions[0];
  // A newer session must not take the place of the one whose buttons are under the pointer.
  asked ??= current && encodeURIComponent(current.id);
  replace($("#session-list"), sessions.map((session) =>
    el("a", { href: linkTo(session), "aria-current": session === current && "page" }, session.label,
      el("small", {}, [session.running && "running", clock(session.last), count(session.calls, "call")].filter(Boolean).join(" · ")))));
  if (!current) return replace($("#session"), empty("No such session", "A session is one conversation of an agent. Each appears here with its first call."));
  const [calls, changes] = await Promise.all([
    callsOf(current, signal),
    current.changed.length > 0 && get("changes", { session: current.id, call: chosenCall }, signal),
  ]);
  replace($("#session"), sessionOf(current, calls, changes));
}, (error) => replace($("#session"), problem(error)));

async function callsOf(session, signal) {
  const calls = { rows: [], rest: 0 };
  for (let page = 0; page < pages && (page === 0 || calls.rest > 0); page++) {
    const { rows, rest } = await get("entries", { session: session.id, before: calls.rest }, signal);
    calls.rows.push(...rows);
    calls.rest = rest;
  }
  return calls;
}

function sessionOf(session, calls, changes) {
  const act = (label, path, call = "") => confirmed(label, `${path}-${session.id}-${call}`, async () => {
    result = await post(path, { session: session.id, call }).catch((error) => ({ output: error.message }));
    refresh();
  });
  const choose = (label, call) =>
    el("button", { type: "button", class: "choose", "data-key": `choose-${session.id}-${call}`, onclick: () => ((chosenCall = call), refresh()) }, label);
  return [
    el("header", {},
      el("div", { class: "line" }, el("h1", {}, session.label), session.running && badge("allow", "running"),
        session.running && act("Stop", "stop"), session.changed.length > session.undone.length && act("Undo all", "undo")),
      el("p", { class: "soft" }, session.agent, session.folder && [" in ", code(session.folder)], ` · ${count(session.calls, "call")}, ${session.refused} refused`)),
    result && el("pre", { class: "words result", role: result.succeeded ? "status" : "alert" }, result.output),
    el("h3", {}, "Calls, newest first"),
    el("ol", { class: "records" }, calls.rows.map((row) =>
      el("li", { "data-verdict": row.verdict }, verdictBadge(row.verdict),
        el("a", { href: `#activity/call=${row.id}` }, code(row.subject || row.tool), el("small", {}, [clock(row.time, true), row.reason].filter(Boolean).join(" · "))),
        session.changed.includes(row.id) && [choose("Changes", row.id), session.undone.includes(row.id) ? badge("", "undone") : act("Undo", "undo", row.id)]))),
    calls.rest > 0 && el("p", {}, el("button", { type: "button", value: "earlier", "data-key": "earlier", onclick: () => (pages++, refresh()) }, "Earlier calls")),
    el("h3", {}, chosenCall ? `What ${chosenCall} changed` : "What it changed"),
    chosenCall && choose("Show the whole session's", ""),
    changes ? diffOf(changes.output) : el("p", { class: "soft" }, "No changes are recorded."),
  ];
}

/** Returns a button that acts at its second press. */
function confirmed(label, key, act) {
  const words = () => (pressed === key ? `${label}? Press again` : label);
  const button = el("button", { type: "button", value: label, "data-key": key }, words());
  button.addEventListener("click", () => {
    if (pressed === key) act();
    pressed = pressed === key ? undefined : key;
    button.textContent = words();
  });
  // One that is drawn anew is blurred too, and has left the page a moment later.
  button.addEventListener("blur", () => setTimeout(() => {
    if (button.isConnected && pressed === key) pressed = undefined;
    button.textContent = words();
  }));
  return button;
}

function diffOf(output) {
  const toneOf = (line) => !/^(\+\+\+|---) /.test(line) && { "+": "allow", "-": "deny", "@": "accent" }[line[0]];
  return el("pre", { class: "words diff" }, output.split(/(?<=\n)/).map((line) => (toneOf(line) ? el("span", { "data-tone": toneOf(line) }, line) : line)));
}
