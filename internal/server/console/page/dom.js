// Everything on the page is built from nodes and text. No string is ever read as markup.

export const $ = (selector) => document.querySelector(selector);

/** Returns an element. Attributes that start with "on" are listeners; empty ones, and empty children, are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === "") element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean).flatMap((child) => (typeof child === "string" && tag !== "option" ? inOrder(child) : child)));
  return element;
}

const rightToLeft = /([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+)/u;

/** Isolates each word that is written from right to left. Two such operands would otherwise swap places. */
const inOrder = (text) =>
  text.split(rightToLeft).map((part, i) => (i % 2 === 0 ? part : Object.assign(document.createElement("bdi"), { textContent: part }))).filter(Boolean);

/** Gives an element new children, but keeps each old one that is the same, with its focus and scroll position. */
export function replace(element, ...children) {
  const wanted = children.flat(Infinity).filter(Boolean);
  const focused = element.contains(document.activeElement) && document.activeElement;
  wanted.forEach((child, i) => {
    const present = element.children[i];
    if (!present) element.append(child);
    else if (!present.isEqualNode(child)) present.replaceWith(child);
  });
  while (element.childElementCount > wanted.length) element.lastChild.remove();
  if (focused && !focused.isConnected) {
    const keyOf = (control) => control.dataset.key ?? control.href;
    [...element.querySelectorAll("a, [data-key]")].find((control) => keyOf(control) === keyOf(focused))?.focus();
  }
}

export const code = (text) => el("code", {}, text);

export const badge = (tone, text) => el("span", { class: "badge", "data-tone": tone }, text);

export const chips = (items) => el("ul", { class: "chips" }, items.map((item) => el("li", { class: "mono" }, item)));

export const empty = (title, ...advice) => el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, advice));

export const problem = (error) => empty("That did not work", error.message);

/** Returns a list of the [name, value] pairs that have a value. */
export const facts = (pairs) =>
  el("dl", { class: "facts" }, pairs.filter(([, value]) => value).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));

export const verdicts = { allow: "Allowed", deny: "Denied", ask: "Asked", "would-deny": "Would deny" };

export const verdictBadge = (verdict) => badge(verdict || "accent", verdicts[verdict] ?? "Change");

/** Returns the time of day, with the date unless that is today. */
export function clock(time, seconds) {
  const moment = new Date(time);
  const day = moment.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return moment.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit", second: seconds && "2-digit", hourCycle: "h23" });
}

/** Makes a group of buttons a choice of one, and returns the function that reads it. */
export function choice(group, changed) {
  const chosen = () => group.querySelector("[aria-pressed=true]");
  for (const button of group.children) {
    button.ariaPressed ??= "false";
    button.addEventListener("click", () => {
      chosen().ariaPressed = "false";
      button.ariaPressed = "true";
      changed();
    });
  }
  return () => chosen().value;
}

/** Replaces the options of a select, and keeps what was chosen. */
export function fill(select, options) {
  const chosen = select.value;
  select.replaceChildren(...options.map(({ id, label }) => el("option", { value: id, selected: id === chosen }, label)));
}

/** Wraps a task so that starting it again aborts the run before, whose answer could otherwise come last. */
export function latest(task, failed) {
  let running;
  return async (...args) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await task(signal, ...args);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  };
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
