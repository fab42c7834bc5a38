// What the panels of answers share: none ever shows old numbers as current.

import { button, byId, el, fill, hint, key } from "../dom.js";

/**
 * Keep the element `id` showing `draw(answer)`. While the next answer is awaited the last is
 * marked busy, which fades it and keeps it off paper; after a failure it is gone.
 */
export function follow(app, id, query, draw, idle = () => null) {
  const body = byId(id);
  let drawn = [];
  app.subscribe(() => {
    body.setAttribute("aria-busy", String(query.waiting));
    const state = [
      app.blocked,
      query.answer,
      query.problem,
      query.waiting,
      JSON.stringify(app.view),
    ];
    if (state.every((it, at) => it === drawn[at])) return;
    drawn = state;
    if (app.blocked) fill(body, hint("No answer for this case."));
    else if (query.problem) fill(body, failure(app, query.problem));
    else if (query.answer) fill(body, draw(query.answer));
    else if (!query.waiting) fill(body, idle());
  });
}

function failure(app, { message }) {
  return [
    el("p", { class: "failure" }, message),
    button("Try again", () => app.retry(), key("retry")),
  ];
}

/** Keep the element `id` showing `draw(case)`. */
export function followCase(app, id, draw) {
  let drawn;
  app.subscribe(() => {
    if (app.case !== drawn) fill(byId(id), draw((drawn = app.case)));
  });
}

/** A bar that repeats a number printed beside it, with a whisker for an interval. */
export function bar(share, interval) {
  const whisker = interval && el("b", { vars: { low: interval[0], high: interval[1] } });
  return el("span", { class: "bar", "aria-hidden": "true" }, el("i", { vars: { share } }), whisker);
}

/** A table. Each row's first cell is its heading. */
export function table(kind, headings, rows) {
  const head = headings.map((heading) => el("th", { scope: "col" }, heading));
  const body = rows.map(([first, ...rest]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, first),
      rest.map((cell) => el("td", {}, cell)),
    ),
  );
  return el("table", { class: kind }, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
}

/** Findings as the server sends them, in words. */
export function findingsText(model, findings) {
  return Object.entries(findings).map((finding) => model.findingText(...finding));
}
