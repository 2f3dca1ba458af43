import { code, el, facts, verdictBadge } from "./dom.js";

const toneOf = ({ ground }) => ({ "": "allow", confirm: "ask" })[ground] ?? "deny";
const signs = { allow: "✓", ask: "?", deny: "✕" };
const standings = { allow: "met", ask: "needs a yes", deny: "not met" };

/** Shows a call with each need marked on its word, and listed. */
export function callOf(call) {
  const items = call.needs.map(itemOf);
  return el("article", { class: "call" },
    el("header", {}, verdictBadge(call.verdict), el("h2", {}, [call.agent, call.tool].filter(Boolean).join(" · ") || "Policy"), code(call.id)),
    call.pieces.length > 0 && el("pre", { class: "words" }, call.pieces.map((piece) => pieceOf(piece, call.needs, items))),
    items.length > 0 && [el("h3", {}, "What it needs"), el("ul", { class: "needs" }, items)],
    call.moreNeeds > 0 && el("p", { class: "soft" }, `… and ${call.moreNeeds} more`),
    el("h3", {}, "Context"),
    facts([
      ["Time", call.time && new Date(call.time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" })],
      ["Folder", call.dir && code(call.dir)],
      ["Asked by", call.point],
      ["Sandbox", call.sandbox],
      ["Session", call.session && el("a", { href: `#sessions/${encodeURIComponent(call.session)}` }, call.session)],
      ["Approval", call.answers && `once, for ${call.answers}`],
      ["Grants used", call.grants],
    ]));
}

function itemOf(need) {
  const tone = toneOf(need);
  return el("li", { "data-tone": tone },
    el("b", { role: "img", "aria-label": standings[tone] }, signs[tone]), el("b", {}, need.label), code(need.object),
    need.reason && el("p", {}, need.reason));
}

function pieceOf(piece, needs, items) {
  if (!piece.needs) return piece.text;
  // Unmet needs come first, and a word shows only those that stand as its first does.
  const own = piece.needs.map((i) => needs[i]);
  const tone = toneOf(own[0]);
  const labels = new Set(own.filter((need) => toneOf(need) === tone).map((need) => need.label));
  const mark = el("mark", { "data-tone": tone, "data-needs": [...labels].join(", ") }, el("span", {}, piece.text));
  const linked = [mark, ...piece.needs.map((i) => items[i])];
  for (const element of linked) {
    element.addEventListener("pointerenter", () => linked.forEach((other) => other.classList.add("lit")));
    element.addEventListener("pointerleave", () => linked.forEach((other) => other.classList.remove("lit")));
  }
  return mark;
}
