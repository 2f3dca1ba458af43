import { get, post } from "./api.js";
import { $, badge, clock, code, el, empty, latest, problem, replace } from "./dom.js";

/** Says for how long an approval holds. */
export function termOf({ kind, session, expires }) {
  const until = expires ? `until ${clock(expires)}` : "with no end";
  return { once: `Approved once, ${until}`, session: `Approved in session ${session}, ${until}`, granted: `Granted ${until}` }[kind];
}

export function revokeButton({ id }, done) {
  const button = el("button", { type: "button", value: "revoke", "data-key": `revoke-${id}` }, "Revoke");
  button.addEventListener("click", () =>
    post(`approvals/${encodeURIComponent(id)}/revocation`, {}).then(done, (error) => button.after(el("p", { class: "problem", role: "alert" }, error.message))));
  return button;
}

export const refresh = latest(async (signal) => {
  const standing = await get("approvals", {}, signal);
  replace($("#approvals"), el("h1", {}, "Approvals that stand"),
    standing.length === 0 && empty("No approval stands", "What you approve here, at a prompt or with ", code("remit approve"), " is listed until it ends."),
    el("ol", { class: "records" }, standing.toReversed().map((approval) =>
      el("li", {}, badge(approval.expires ? "ask" : "accent", approval.expires ? "For a time" : "Always"),
        el("a", { href: `#activity/call=${approval.id}` }, `${approval.agent} may ${approval.lets}`, el("small", {}, `${termOf(approval)} · ${approval.id}`)),
        revokeButton(approval, () => refresh())))));
}, (error) => replace($("#approvals"), problem(error)));

export const show = () => refresh();
