// The diagnoses, most probable first.

import { announce, button, el, hint, key, word } from "../dom.js";
import { count, percent } from "../format.js";
import { bar, follow, table } from "./panel.js";

const FIRST_SHOWN = 10;

export function connectDifferential(app) {
  const query = app.queries.main;
  follow(app, "differential", query, (report) => draw(app, report));
  let announced;
  app.subscribe(() => {
    if (query.answer && query.answer !== announced) announce(summary(app, query.answer));
    announced = query.answer;
  });
}

function draw(app, report) {
  const open = stillPossible(report);
  const shown = app.view.allDiagnoses ? open : open.slice(0, FIRST_SHOWN);
  const { hypotheses } = app;
  const rows = shown.map((chance) => [
    word(hypotheses.get(chance.name)),
    bar(chance.probability, chance.interval),
    [el("strong", {}, chanceText(report, chance)), chance.interval && range(chance.interval)],
  ]);
  return [
    open.length
      ? table("chances", ["Diagnosis", el("span", { class: "unseen" }, "Bar"), "Probability"], rows)
      : hint("The findings rule out every one of these faults."),
    rest(app, report, open.slice(shown.length)),
    open.length > FIRST_SHOWN && toggle(app, open.length),
    notes(app, report),
  ];
}

const stillPossible = ({ differential }) => differential.filter((it) => it.probability > 0);

function chanceText({ exact }, { probability }) {
  return (exact || probability === 1 ? "" : "≈ ") + percent(probability);
}

function range([low, high]) {
  const isCertain = low === 1;
  return !isCertain && el("span", { class: "range" }, `${percent(low)} to ${percent(high)}`);
}

function rest(app, report, hidden) {
  const total = hidden.reduce((sum, { probability }) => sum + probability, 0);
  const together = typeof app.case.target === "string" ? `, together ${percent(total)}` : "";
  const excluded = report.exclusions?.length;
  const sentences = [
    hidden.length > 0 && `${hidden.length} more${together}. `,
    excluded > 0 && `${excluded} ruled out.`,
  ];
  return sentences.some(Boolean) && hint(sentences);
}

function toggle(app, total) {
  const all = app.view.allDiagnoses;
  const label = all ? `Show the first ${FIRST_SHOWN}` : `Show all ${total}`;
  return button(label, () => app.show({ allDiagnoses: !all }), key("all"));
}

function notes(app, { level }) {
  return [
    typeof app.case.target !== "string" &&
      hint("Faults can occur together, so these need not add up to 100%."),
    level &&
      hint(
        `The ranges are ${Math.round(100 * level)}% credible intervals: ` +
          "how far off each probability may be, as the model was learned from limited data.",
      ),
  ];
}

function summary(app, report) {
  const [leader] = stillPossible(report);
  const findings = count(app.case.findings.length, "finding");
  if (!leader) return `${findings}. Every fault is ruled out.`;
  const label = app.hypotheses.get(leader.name);
  return `${findings}. Most probable: ${label}, ${chanceText(report, leader)}.`;
}
