// The title, the buttons beside it, and their keys.

import { same } from "../case.js";
import { openDialog } from "../dialog.js";
import { announce, byId, el, field, setEnabled } from "../dom.js";

const COPIED_FOR_MS = 2000;

export function connectToolbar(app) {
  document.title = `${app.model.title} · sepset`;
  byId("title").textContent = app.model.title;
  byId("description").textContent = app.model.about.description;
  const actions = new Map([
    ["undo", [() => app.undo(), () => app.history.canUndo]],
    ["redo", [() => app.redo(), () => app.history.canRedo]],
    ["clear", [() => app.clear(), () => !same(app.case, app.cleared)]],
    ["copy", [copyLink, () => true]],
    ["print", [() => print(), () => true]],
  ]);
  for (const [id, [act, isEnabled]] of actions) {
    byId(id).addEventListener("click", () => isEnabled() && act());
    app.subscribe(() => setEnabled(byId(id), isEnabled()));
  }
  addEventListener("keydown", shortcut);
}

function shortcut(event) {
  if (byId("dialog").open) return;
  const inText = event.target.matches("input:not([type=checkbox])");
  const letter = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  if (inText && event.target.value) return; // There, undo is for the typing.
  if (letter === "z") byId(event.shiftKey ? "redo" : "undo").click();
  else if (letter === "y") byId("redo").click();
  else if (event.key === "/" && !inText) byId("search").focus();
  else return;
  event.preventDefault();
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
  } catch {
    // Browsers offer no clipboard to a page that another machine serves over plain HTTP.
    const link = el("input", { value: location.href, readonly: true });
    openDialog("Link to this case", field("Copy this", link), {});
    return link.select();
  }
  announce("Link copied.");
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy link"), COPIED_FOR_MS);
}
