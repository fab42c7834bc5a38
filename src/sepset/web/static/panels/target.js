// The choice of what to diagnose: one variable, or several faults that can occur together.

import { aimedAt, same } from "../case.js";
import { openDialog } from "../dialog.js";
import { button, el, field, hint, key, select, word } from "../dom.js";
import { count } from "../format.js";
import { folded } from "../search.js";
import { stateBoxes } from "./editor.js";
import { followCase } from "./panel.js";

export function connectTarget(app) {
  const candidates = app.model.where((variable) => variable.isDiscrete);
  followCase(app, "target", ({ target }) => {
    const single = typeof target === "string";
    const choices = candidates.map(({ name, label }) => [name, label]);
    if (!single) choices.unshift([target, count(target.length, "fault")]);
    const attributes = { "aria-labelledby": "target-heading", ...key("target") };
    const several = () => askFaults(app, candidates);
    return [
      select(choices, target, (chosen) => aim(app, chosen), attributes),
      button(single ? "Several faults…" : "Change the faults…", several, key("faults")),
    ];
  });
}

function aim(app, target) {
  if (!same(target, app.case.target)) app.change(aimedAt(target));
}

function askFaults(app, candidates) {
  const before = new Map(typeof app.case.target === "string" ? [] : app.case.target);
  const ticked = new Map(candidates.map(({ name }) => [name, new Set(before.get(name))]));
  const rows = candidates.map((variable) => faultRow(variable, ticked.get(variable.name)));
  const oninput = ({ target: { value } }) =>
    candidates.forEach(({ name, label }, at) => {
      rows[at].hidden = !folded(`${name} ${label}`).includes(folded(value));
    });
  const check = () => {
    const faults = candidates
      .map(({ name, states }) => [name, states.filter((state) => ticked.get(name).has(state))])
      .filter(([, states]) => states.length);
    const whole = candidates.find(({ name, states }) => ticked.get(name).size === states.length);
    if (whole) return `Leave at least one state of ${whole.label} unticked, as the sound one.`;
    return faults.length ? () => aim(app, faults) : "Tick at least one faulty state.";
  };
  const body = [
    hint("Tick the states that count as a fault. Each fault gets a probability of its own."),
    field("Filter", el("input", { type: "search", oninput })),
    el("div", { class: "faults" }, rows),
  ];
  openDialog("Several faults", body, { submit: ["Diagnose these", check] });
}

function faultRow({ label, labels }, ticked) {
  return el("fieldset", {}, el("legend", {}, word(label)), stateBoxes(labels, ticked));
}
