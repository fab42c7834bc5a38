// The numbers in the model's tables that the answer leans on most. It is asked for on demand.

import { button, byId, el, hint, word } from "../dom.js";
import { entryValue, listed, percent } from "../format.js";
import { findingsText, follow, table } from "./panel.js";

export function connectSensitivity(app) {
  byId("sensitivity").closest("section").hidden = !app.model.about.has_sensitivity;
  const idle = () => hint("Find the numbers in the model that this answer depends on most.");
  follow(app, "sensitivity", app.queries.sensitivity, (it) => draw(app, it.sensitivity), idle);
  // It stands apart from the answer, so that one that is slow or fails can be called off too.
  const toggle = button("", () => app.show({ sensitivity: !app.view.sensitivity }));
  byId("sensitivity").after(el("p", { class: "buttons" }, toggle));
  app.subscribe(() => {
    toggle.textContent = `${app.view.sensitivity ? "Hide" : "Check"} the sensitivity`;
  });
}

function draw(app, { hypothesis, influences, flip }) {
  const label = app.hypotheses.get(hypothesis);
  const rows = influences.map(({ entry, low, high }) => [
    entryText(app.model, entry),
    entryValue(entry.value),
    `${percent(low)} to ${percent(high)}`,
  ]);
  return [
    el("p", { class: "flip" }, flipText(app, flip)),
    rows.length > 0 && [
      table("influences", ["Number in the model", "Now", "If it is off"], rows),
      hint(
        "The last column is where the probability of “",
        word(label),
        "” would lie if that number's odds were halved or doubled.",
        influences.some(({ entry }) => hasNoOdds(entry)) && " A “never” counts as 1 in 1000.",
      ),
    ],
    [...influences, flip].some((it) => it?.exact === false) && hint("These are approximate."),
  ];
}

const hasNoOdds = ({ value, kind }) => value === 0 || (value === 1 && kind !== "factor");

function flipText(app, flip) {
  if (!flip) return "No change to a single number would put another diagnosis first.";
  const [from, to] = [flip.entry.value, Number(flip.value)];
  return [
    el("strong", {}, word(app.hypotheses.get(flip.leader))),
    ` would come first if ${flip.entry.kind === "factor" ? "" : "the probability of "}`,
    entryText(app.model, flip.entry),
    ` moved from ${entryValue(from, to)} past ${entryValue(to, from)}. `,
    "That is the smallest such change to one number.",
  ];
}

function entryText(model, { kind, node, state, row, text }) {
  if (kind === "factor") return word(text);
  const parents = listed(findingsText(model, row));
  const condition = {
    table: parents && `given ${parents}`,
    cause: `from ${parents} alone`,
    leak: "with none of its causes",
  }[kind];
  return [
    word(model.findingText(node, state)),
    " ",
    el("span", { class: "detail" }, word(condition)),
  ];
}
