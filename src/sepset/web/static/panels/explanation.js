// Each finding's weight for or against a diagnosis, and the findings that do not fit the rest.

import { el, field, hint, key, select, word } from "../dom.js";
import { oddsFactor, percent, powerOfTwo } from "../format.js";
import { bar, follow, followCase, table } from "./panel.js";

export function connectExplanation(app) {
  followCase(app, "explanation-options", () => app.case.findings.length > 0 && options(app));
  follow(app, "explanation", app.queries.explanation, (it) => draw(app, it.explanation), empty);
}

const empty = () => hint("Add findings to see which speak for a diagnosis, and which against.");

function options(app) {
  const { target, explain, against } = app.case;
  const rest = typeof target === "string" ? "all the others" : "its absence";
  const choices = (first, other) =>
    [[null, first], ...app.hypotheses].filter(([name]) => name === null || name !== other);
  const setExplain = (name) =>
    app.change({ explain: name, against: name === null ? null : against });
  // A rival needs a fixed partner, or it could take the lead and be weighed against itself.
  const setAgainst = (name) => app.change({ against: name, explain: explain ?? leader(app, name) });
  return el(
    "div",
    { class: "pair" },
    field("Explain", select(choices("the leader", against), explain, setExplain, key("of"))),
    field("against", select(choices(rest, explain), against, setAgainst, key("rival"))),
  );
}

function leader(app, except) {
  return app.ranking.find((name) => name !== except) ?? null;
}

function draw(app, explanation) {
  const { hypothesis, against, weights, supporting, opposing } = explanation;
  if (!weights.length) return empty();
  const label = app.hypotheses.get(hypothesis);
  const rival = against === null ? "" : ` rather than “${app.hypotheses.get(against)}”`;
  const sizes = weights.map((weight) => Math.abs(Number(weight.bits))).filter(Number.isFinite);
  const longest = Math.max(1, ...sizes);
  const side = (kind, heading, members) =>
    members.length > 0 &&
    table(
      `weights ${kind}`,
      [heading, el("span", { class: "unseen" }, "Bar"), "Odds", "Without it"],
      members.map((weight) => row(app, weight, longest)),
    );
  const sided = new Set([...supporting, ...opposing].map(({ name }) => name));
  const others = weights.filter(({ name }) => !sided.has(name));
  return [
    el("h3", {}, "The evidence on “", word(label), "”", rival),
    side("for", "For", supporting),
    side("against", "Against", opposing),
    idle(app, others),
    sided.size > 0 &&
      hint("Each finding multiplies or divides the odds, given all the other findings."),
    conflicts(app, explanation.conflicting),
  ];
}

const text = (app, { name, finding }) => word(app.model.findingText(name, finding));

function row(app, weight, longest) {
  const bits = Number(weight.bits);
  return [
    text(app, weight),
    bar(Math.min(Math.abs(bits) / longest, 1)),
    el("strong", {}, strength(bits)),
    weight.without === null ? "unknown" : percent(weight.without),
  ];
}

function strength(bits) {
  if (Number.isFinite(bits)) return oddsFactor(bits);
  return bits > 0 ? "decisive" : "rules it out";
}

/** Two findings that each settle the matter both weigh nothing, so say what each would alone. */
function idle(app, weights) {
  const alone = (bits) => bits !== 0 && ` (by itself: ${strength(bits)})`;
  const texts = weights.map((it, at) => [at > 0 && "; ", text(app, it), alone(Number(it.alone))]);
  return (
    texts.length > 0 && el("p", { class: "idle" }, "No effect beside the others: ", texts, ".")
  );
}

function conflicts(app, conflicting) {
  const items = conflicting.map((weight) => {
    const times = powerOfTwo(Number(weight.conflict), 2);
    return el(
      "li",
      {},
      text(app, weight),
      ` is ${times} times less likely given the other findings.`,
    );
  });
  return (
    items.length > 0 &&
    el(
      "div",
      { class: "notice warning conflicts" },
      el("h3", {}, "Findings that do not fit the rest"),
      el("ul", {}, items),
      hint("Check them again. The case may also be one that the model does not cover."),
    )
  );
}
