import { get } from "./api.js";
import { $, choice, clock, el, latest, verdicts } from "./dom.js";

const span = choice($("#span"), () => drawChart());
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

let timer;
let isDue = false;

export const drawChart = latest(async (signal) => {
  isDue = false;
  clearTimeout(timer);
  timer = setTimeout(drawChart, 15_000);
  const { bars, countedFrom } = await get("chart", { span: span(), agent: $("#agent-filter").value }, signal);
  const tallest = Math.max(...bars.map(({ counts }) => sum(Object.values(counts))));
  const totals = Object.keys(verdicts).map((verdict) => [verdict, sum(bars.map(({ counts }) => counts[verdict] ?? 0))]);

  $("#totals").replaceChildren(...totals.map(([verdict, total]) =>
    el("div", {}, el("dt", { "data-tone": verdict }, verdicts[verdict]), el("dd", {}, total.toLocaleString()))));
  $("#chart").replaceChildren(...bars.map((bar) => barOf(bar, tallest)));
  $("#chart").ariaLabel = `Decisions over time: ${describe(totals)}`;
  $("#axis").replaceChildren(...[0, 15, 30, 45].map((i) => el("span", {}, clock(bars[i].start))), el("span", {}, "now"));
  if (countedFrom) $("#chart-note").textContent = `counted back to ${clock(countedFrom)} only`;
  else $("#chart-note").textContent = tallest ? `peak ${tallest.toLocaleString()}` : "none in this span";
}, () => ($("#chart-note").textContent = "could not be read"));

/** Draws the chart again within a second, however many calls arrive meanwhile. */
drawChart.soon = () => {
  if (isDue) return;
  isDue = true;
  clearTimeout(timer);
  timer = setTimeout(drawChart, 1000);
};

const describe = (counts) => counts.map(([verdict, count]) => `${count} ${verdicts[verdict].toLowerCase()}`).join(", ") || "no calls";

function barOf({ start, counts }, tallest) {
  const present = Object.keys(verdicts).filter((verdict) => counts[verdict]).map((verdict) => [verdict, counts[verdict]]);
  return el("div", { title: `${clock(start, true)}: ${describe(present)}` }, present.map(([verdict, count]) => {
    const part = el("i", { "data-tone": verdict });
    part.style.height = `${(100 * count) / tallest}%`;
    return part;
  }));
}
