import { get } from "./api.js";
import { $, badge, chips, clock, code, el, empty, facts, latest, problem, replace } from "./dom.js";

const kinds = { path: "Files", host: "Hosts", endpoint: "Endpoints" };
const outcomes = {
  allowed: ["allow", "Allowed"], sandboxed: ["accent", "In sandbox"], confirm: ["ask", "Confirm"],
  denied: ["", "Denied"], never: ["deny", "Never"], protected: ["deny", "Protected"],
};
const relations = { toolgroup: "Tool groups", tool: "Tools", executable: "Programs", group: "Command groups", session: "Sessions", team: "Teams" };
const modes = {
  enforce: "What is not permitted is denied.",
  ask: "The client asks you about what is not permitted.",
  observe: "What is not permitted is only logged. What is marked Never is still denied.",
};

export const noAgents = () => empty("No agents yet", "Run ", code("remit init"), " in a project to give its agent a policy.");

let asked;

export function show(argument) {
  asked = argument;
  refresh();
}

export const refresh = latest(async (signal) => {
  const agents = await get("agents", {}, signal);
  const current = agents.find(({ id }) => encodeURIComponent(id) === asked) ?? agents[0];
  replace($("#agent-list"), agents.map(({ id, label }) =>
    el("a", { href: `#policies/${encodeURIComponent(id)}`, "aria-current": id === current.id && "page" }, label)));
  replace($("#policy"), current ? policyOf(current, await get("policy", { agent: current.id }, signal)) : noAgents());
}, (error) => replace($("#policy"), problem(error)));

function policyOf(agent, policy) {
  const listed = (items) => items.length > 0 && chips(items);
  const held = Object.entries(policy.relations).map(([type, names]) => [relations[type] ?? type, listed(names)]);
  return [
    el("header", {},
      el("div", { class: "line" }, el("h1", {}, agent.label),
        policy.superadmin ? badge("deny", "superadmin") : badge("accent", policy.mode), policy.sandbox && badge("allow", policy.sandbox === "auto" ? "sandbox: auto" : "sandbox")),
      el("p", { class: "soft" },
        policy.superadmin ? "A superadmin passes every check of its own." : modes[policy.mode],
        policy.hasCeiling && " Calls must also pass a parent's or fleet's policy, which the table takes into account.",
        policy.project && [" ", code("./"), " is ", code(policy.project)])),
    policy.rows.length > 0 ? matrixOf(policy.rows) : empty("No grants", "Add one to remit.yaml, or let ", code("remit learn"), " propose some."),
    el("h3", {}, "Relations and commands"),
    facts([...(held.length > 0 ? held : [["Relations", "None, so it may use no tool."]]), ["Never runs", listed(policy.never)], ["Needs a yes", listed(policy.confirm)]]),
  ];
}

function matrixOf(rows) {
  return el("table", {},
    el("thead", {}, el("tr", {}, ["Resource", "Read", "Action", "Write", "Execute"].map((name) => el("th", { scope: "col" }, name)))),
    Object.entries(kinds).map(([kind, title]) => {
      const own = rows.filter((row) => row.kind === kind);
      return own.length > 0 && el("tbody", {}, el("tr", {}, el("th", { colspan: 5, scope: "rowgroup" }, el("h3", {}, title))), own.map(rowOf));
    }));
}

function rowOf(row) {
  const note = row.sources.join(", ") + (row.expires ? `, until ${clock(row.expires)}` : "");
  return el("tr", {}, el("th", { scope: "row" }, code(row.pattern), el("small", {}, note)),
    row.cells?.map(cellOf) ?? el("td", { colspan: 4 }, "Try a path under What if"));
}

/** Shows the most permissive outcome in a row, and says so if it holds for only a part. A refusal holds for all, on whatever ground. */
function cellOf([best, ...others]) {
  if (best === "denied") return el("td", {}, el("span", { role: "img", "aria-label": "Denied" }, "–"));
  const isMixed = others.length > 0 && best !== "never";
  return el("td", { title: isMixed && `Elsewhere in the row: ${others.map((other) => outcomes[other][1]).join(", ")}` },
    badge(...outcomes[best]), isMixed && el("small", { class: "mixed" }, "in part"));
}
