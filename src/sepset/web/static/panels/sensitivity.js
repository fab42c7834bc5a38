// The numbers in the model's tables that the answer leans on most. It is asked for on demand.

import { button, byId, el, hint, key, word } from "../dom.js";
import { entryValue, listed, number } from "../format.js";
import { findingsText, follow, table } from "./panel.js";

export function connectSensitivity(app) {
  byId("sensitivity").closest("section").hidden = !app.model.about.has_sensitivity;
  const toggle = (label) =>
    button(label, () => app.show({ sensitivity: !app.view.sensitivity }), key("toggle"));
  const idle = () => [
    hint("Find the numbers in the model that this answer depends on most."),
    toggle("Check the sensitivity"),
  ];
  const shown = (report) => [draw(app, report.sensitivity), toggle("Hide the sensitivity")];
  follow(app, "sensitivity", app.queries.sensitivity, shown, idle);
}

function draw(app, { hypothesis, influences, flip }) {
  const label = app.hypotheses.get(hypothesis);
  const rows = influences.map(({ entry, derivative }) => [
    entryText(app.model, entry),
    entryValue(entry.value),
    derivative === null
      ? "unknown"
      : `${Number(derivative) > 0 ? "+" : ""}${number(Number(derivative))}`,
  ]);
  return [
    el("p", { class: "flip" }, flipText(app, flip)),
    rows.length > 0 && [
      table("influences", ["The model's probability of", "Now", "Effect"], rows),
      hint(
        "The effect is how fast the probability of ",
        word(label),
        " moves with that number: at +2, adding 0.001 to it adds about 0.002.",
      ),
    ],
  ];
}

function flipText(app, flip) {
  if (!flip) return "No change to a single number would put another diagnosis first.";
  return [
    el("strong", {}, word(app.hypotheses.get(flip.leader))),
    " would come first if the probability of ",
    entryText(app.model, flip.entry),
    ` moved from ${entryValue(flip.entry.value)} past ${entryValue(flip.value)}. `,
    "That is the smallest such change to one number.",
  ];
}

function entryText(model, { node, state, row }) {
  const conditions = listed(findingsText(model, row));
  const given = conditions && el("span", { class: "detail" }, " given ", word(conditions));
  return [word(model.findingText(node, state)), given];
}
