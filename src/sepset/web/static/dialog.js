// The page's one modal dialog.

import { button, byId, el, refocus } from "./dom.js";

/**
 * Show a form under a heading. `actions` are `[label, act]` pairs, for buttons that close it.
 * `submit`, if any, is `[label, check]`, where `check` gives a complaint, or else what to do.
 */
export function openDialog(heading, body, { actions = [], submit = null }) {
  const dialog = byId("dialog");
  const complaint = el("p", { class: "failure", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    const outcome = submit?.[1]();
    if (typeof outcome === "string") complaint.textContent = outcome;
    else if (outcome) closeThen(outcome);
  };
  const buttons = [
    submit && el("button", { class: "primary" }, submit[0]),
    actions.map(([label, act]) => button(label, () => closeThen(act))),
    button("Cancel", () => closeThen()),
  ];
  const title = el("h2", { id: "dialog-heading" }, heading);
  const footer = el("footer", {}, complaint, el("div", { class: "buttons" }, buttons));
  dialog.replaceChildren(el("form", { onsubmit }, title, body, footer));
  if (!dialog.open) show(dialog);
  (dialog.querySelector("[autofocus]") ?? dialog.querySelector("input, button")).focus();
}

// The back button brings another case, and a dialog's numbers were about the last.
addEventListener("hashchange", () => closeThen());

export function closeThen(act) {
  byId("dialog").close();
  act?.();
}

function show(dialog) {
  const opener = document.activeElement;
  const section = opener.closest("section");
  // The browser gives the focus back to the opener, unless a new answer has replaced that.
  dialog.onclose = () => {
    const lost =
      document.activeElement === document.body || dialog.contains(document.activeElement);
    if (lost && section && !dialog.open) refocus(section, opener.dataset.key);
  };
  dialog.showModal();
}
