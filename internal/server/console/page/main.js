import * as activity from "./activity.js";
import { isSignedIn, signIn } from "./api.js";
import * as approvals from "./approvals.js";
import { $, pause } from "./dom.js";
import * as policies from "./policies.js";
import * as sessions from "./sessions.js";
import * as whatIf from "./whatif.js";

const views = new Map([["activity", activity], ["policies", policies], ["what-if", whatIf], ["sessions", sessions], ["approvals", approvals]]);
let shown;

async function route() {
  if (location.hash.startsWith("#ticket=")) {
    const ticket = location.hash.slice("#ticket=".length);
    history.replaceState(null, "", "#activity");
    await trySignIn(ticket);
  }
  const [asked, argument] = location.hash.slice(1).split("/");
  const current = views.has(asked) ? asked : "activity";
  $("#sign-in").hidden = isSignedIn();
  $("#tabs").hidden = !isSignedIn();
  for (const name of views.keys()) {
    $(`#${name}`).hidden = name !== current || !isSignedIn();
    $(`#tabs a[href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  if (!isSignedIn()) return $("#token").focus();
  shown = views.get(current);
  shown.show(argument);
  activity.start(changed);
}

let isBehind, isCatchingUp;

/** Brings the view up to date: at once after a change of policy or approvals, and each second while calls arrive. */
function changed(isOfPolicy) {
  if (isOfPolicy) shown.refresh();
  else if (shown.followsLog) catchUp();
}

/** Lets each refresh end before the next, which would abort it. A slow view would otherwise never be drawn. */
async function catchUp() {
  isBehind = true;
  if (isCatchingUp) return;
  for (isCatchingUp = true; isBehind; await shown.refresh()) {
    await pause(1000);
    isBehind = false;
  }
  isCatchingUp = false;
}

const trySignIn = (credential) =>
  signIn(credential).catch((error) => ($("#sign-in-problem").textContent = `Not signed in: ${error.message}`));

$("#sign-in form").addEventListener("submit", async (event) => {
  event.preventDefault();
  await trySignIn($("#token").value.trim());
  event.target.reset();
  route();
});

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
$("#theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (dataset.theme = isDark ? "light" : "dark"));
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !isSignedIn()) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const tab = $("#tabs").children[event.key - 1];
  const action = tab ? () => tab.click() : !$("#activity").hidden && activity.keys.get(event.key);
  if (action) {
    event.preventDefault();
    action();
  }
});

addEventListener("hashchange", route);
route();
