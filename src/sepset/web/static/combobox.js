// A search box with a list of suggestions, after the ARIA combobox pattern.

import { announce, el, furnished, word } from "./dom.js";
import { count } from "./format.js";

const MOST_SHOWN = 40;

/** `suggest(query)` gives `{label, detail}` items, and `choose(item)` takes one. */
export function combobox(input, suggest, choose) {
  const label = input.labels[0].textContent;
  const list = el("ul", {
    id: `${input.id}-list`,
    role: "listbox",
    "aria-label": label,
    tabindex: -1,
  });
  const note = el("p", { class: "hint" });
  const popup = el("div", { class: "popup", hidden: true }, list, note);
  let items = [];
  let active = -1;

  function open() {
    const found = suggest(input.value);
    items = found.slice(0, MOST_SHOWN);
    list.replaceChildren(...items.map(option));
    note.textContent = found.length
      ? `Type to narrow ${found.length} matches.`
      : "Nothing matches.";
    note.hidden = found.length > 0 && found.length === items.length;
    setOpen(true);
    activate(input.value.trim() && items.length ? 0 : -1);
    announce(count(found.length, "match", "matches"));
  }

  function setOpen(isOpen) {
    popup.hidden = !isOpen;
    input.setAttribute("aria-expanded", String(isOpen));
    if (!isOpen) activate(-1);
  }

  function option(item, at) {
    const attributes = { id: `${list.id}-${at}`, role: "option", onclick: () => take(item) };
    return el(
      "li",
      attributes,
      word(item.label),
      " ",
      el("span", { class: "detail" }, item.detail),
    );
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((it, index) => it.setAttribute("aria-selected", index === at));
    if (at < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[at].id);
    list.children[at].scrollIntoView({ block: "nearest" });
  }

  function move(step) {
    if (popup.hidden) open();
    const from = active < 0 && step < 0 ? 0 : active;
    if (items.length) activate((from + step + items.length) % items.length);
  }

  function take(item) {
    input.value = "";
    setOpen(false);
    choose(item);
  }

  function dismiss() {
    if (popup.hidden) input.value = "";
    setOpen(false);
  }

  const keys = new Map([
    ["ArrowDown", () => move(1)],
    ["ArrowUp", () => move(-1)],
    ["Enter", () => active >= 0 && take(items[active])],
    ["Escape", dismiss],
  ]);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || !keys.has(event.key)) return;
    event.preventDefault();
    keys.get(event.key)();
  });
  input.addEventListener("input", open);
  input.addEventListener("click", open);
  input.addEventListener("blur", () => setOpen(false));
  popup.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
  const roles = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id };
  furnished(input, { ...roles, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  input.after(popup);
  setOpen(false);
}
