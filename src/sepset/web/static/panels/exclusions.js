// The diagnoses that a zero in the model rules out, under the findings that do it.

import { checkbox, el, hint, key, word } from "../dom.js";
import { listed, number } from "../format.js";
import { findingsText, follow, followCase } from "./panel.js";

const ALL_OPEN_UP_TO = 12;

export function connectExclusions(app) {
  followCase(app, "softening", () => app.model.about.can_soften && softening(app));
  follow(app, "exclusions", app.queries.main, (report) => draw(app, report.exclusions ?? []));
}

function softening(app) {
  const toggle = (softened) => app.change({ softened });
  return [
    checkbox("Soften the model", app.case.softened, toggle, key("softened")),
    hint(
      "Where the model says “never”, one mistaken finding rules a diagnosis out for good. ",
      `Softened, “never” becomes ${softOdds(app.model)}.`,
    ),
  ];
}

export const softOdds = (model) => `about 1 in ${number(1 / model.about.floor)}`;

function draw(app, exclusions) {
  if (!exclusions.length) return hint("Nothing is ruled out.");
  const open = exclusions.length <= ALL_OPEN_UP_TO;
  const items = byReason(app, exclusions).map(([reason, labels]) => {
    const amount = el("span", { class: "amount" }, `rules out ${labels.length}`);
    const summary = el("summary", key(reason), el("span", { class: "name" }, word(reason)), amount);
    const names = el(
      "ul",
      { class: "names" },
      labels.map((it) => el("li", {}, word(it))),
    );
    return el("li", {}, el("details", { open }, summary, names));
  });
  return el("ul", { class: "reasons" }, items);
}

function byReason({ model, hypotheses }, exclusions) {
  const groups = new Map();
  for (const { hypothesis, reasons } of exclusions) {
    for (const reason of reasons.length ? reasons : [{}]) {
      const text = listed(findingsText(model, reason), "together with") || "The model itself";
      groups.set(text, [...(groups.get(text) ?? []), hypotheses.get(hypothesis)]);
    }
  }
  return [...groups].sort((first, second) => second[1].length - first[1].length);
}
