import { post } from "./api.js";
import { chips, el } from "./dom.js";

const terms = [
  { term: "once", label: "Approve once", done: "Approved once. The same call will pass one time, within the hour." },
  { term: "hour", label: "For an hour", done: "Granted for an hour:" },
  { term: "lasting", label: "Always", done: "Granted:" },
];

const sentence = (text) => text[0].toUpperCase() + text.slice(1);
const stillAsks = (offer) => offer.partial && el("p", { class: "soft" }, "A confirm rule will still ask for a yes each time.");

/** Shows what approving a call would give, with a button for each term that is possible. */
export function approvalOf(call) {
  const panel = el("section", { class: "approval", "aria-label": "Approval" });
  const show = (...parts) => panel.replaceChildren(...parts.flat().filter(Boolean));
  const offerOf = (term) => (term === "once" ? call.once : call.lasting);
  const possible = terms.filter(({ term }) => !offerOf(term).refusal);

  async function approve({ term, done }) {
    panel.inert = true;
    try {
      const given = await post(`entries/${encodeURIComponent(call.id)}/approval`, { term });
      show(el("p", { class: "done", role: "status", tabindex: "-1" }, done), given.gives.length > 0 && chips(given.gives), stillAsks(given),
        el("p", { class: "soft" }, "Tell the agent to try again."));
    } catch (error) {
      panel.querySelector(".problem")?.remove();
      panel.append(el("p", { class: "problem", role: "alert" }, sentence(error.message)));
    }
    panel.inert = false;
    panel.querySelector(".done")?.focus();
  }

  show(
    call.lasting.refusal
      ? el("p", { class: "soft" }, sentence(call.lasting.refusal))
      : [el("p", { class: "soft" }, "For an hour, or always, this grants just:"), chips(call.lasting.gives), stillAsks(call.lasting)],
    possible.length > 0 && el("div", { class: "line" }, terms.map((term) =>
      el("button", { type: "button", value: term.term, class: term === possible[0] && "primary", disabled: !possible.includes(term), onclick: () => approve(term) },
        term.label))));
  return panel;
}
