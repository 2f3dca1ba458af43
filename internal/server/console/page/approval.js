import { post } from "./api.js";
import { revokeButton, termOf } from "./approvals.js";
import { chips, el } from "./dom.js";

const terms = [{ term: "once", label: "Approve once" }, { term: "hour", label: "For an hour" }, { term: "lasting", label: "Always" }];

const sentence = (text) => text[0].toUpperCase() + text.slice(1);
const soft = (text) => el("p", { class: "soft" }, text);

/** Shows the approvals that answered a call, or else what one would give, with a button for each term that is possible. */
export function approvalOf(call, changed) {
  const panel = el("section", { class: "approval", "aria-label": "Approval" });
  const offerOf = (term) => (term === "once" ? call.once : call.lasting);
  const possible = terms.filter(({ term }) => !offerOf(term).refusal);

  async function approve(term) {
    panel.inert = true;
    try {
      await post(`entries/${encodeURIComponent(call.id)}/approval`, { term });
      changed();
    } catch (error) {
      panel.querySelector(".problem")?.remove();
      panel.append(el("p", { class: "problem", role: "alert" }, sentence(error.message)));
      panel.inert = false;
    }
  }

  const given = () => [
    call.standing.map((approval) => [el("p", { class: "done", role: "status" }, termOf(approval)), el("p", {}, `The agent may ${approval.lets}.`)]),
    !call.once.refusal && call.standing[0].kind === "granted" && soft("The call itself still needs a yes: approve its next denial once."),
    el("div", { class: "line" }, revokeButton(call, changed), soft("Tell the agent to try again.")),
  ];
  const offered = () => [
    call.lasting.refusal
      ? soft(sentence(call.lasting.refusal))
      : [soft("For an hour, or always, this grants just:"), chips(call.lasting.gives), call.lasting.partial && soft("The call will still need a yes each time.")],
    call.once.refusal && !call.lasting.refusal && soft(sentence(call.once.refusal)),
    possible.some(({ term }) => offerOf(term).anyCode) && el("p", { class: "warning" }, "This lets the agent run any code, not only what the call shows."),
    possible.length > 0 && el("div", { class: "line" }, terms.map((choice) =>
      el("button", { type: "button", value: choice.term, class: choice === possible[0] && "primary", disabled: !possible.includes(choice), onclick: () => approve(choice.term) },
        choice.label))),
  ];
  panel.append(...(call.standing.length > 0 ? given() : offered()).flat(Infinity).filter(Boolean));
  return panel;
}
