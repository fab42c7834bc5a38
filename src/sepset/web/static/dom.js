// Building elements. Strings always become text nodes, so no name is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** An element. `onclick` and the like are listeners, and `vars` sets CSS custom properties. */
export function el(tag, attributes = {}, ...children) {
  return furnished(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnished(document.createElementNS(SVG, tag), attributes, children);
}

export function furnished(element, { vars = {}, ...attributes }, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  setVars(element, vars);
  element.append(...flattened(children));
  return element;
}

export function setVars(element, vars) {
  for (const [name, value] of Object.entries(vars)) element.style.setProperty(`--${name}`, value);
}

const isShown = (value) => value !== false && value !== null && value !== undefined;
const flattened = (children) => children.flat(Infinity).filter(isShown);

/** The attribute by which `fill` knows a control again. */
export const key = (...parts) => ({ "data-key": JSON.stringify(parts) });

/** Replace the children, and keep the focus. */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  container.replaceChildren(...flattened(children));
  if (focused && focused !== container) refocus(container, focused.dataset.key);
}

/** Focus the control with this key, or else the heading of the section. */
export function refocus(container, wanted) {
  const heir = [...container.querySelectorAll("[data-key]")].find(
    (it) => it.dataset.key === wanted,
  );
  const heading = container.closest("section, body").querySelector("h1, h2");
  (heir ?? heading).focus({ preventScroll: true });
}

/** It ignores the second half of a double click, which may land on a button drawn in between. */
export function button(label, act, attributes = {}) {
  const onclick = (event) => event.detail <= 1 && act();
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** A drop-down list of `[value, label]` pairs. The values may be anything. */
export function select(options, chosen, choose, attributes = {}) {
  const onchange = (event) => choose(options[event.target.selectedIndex][0]);
  const items = options.map(([value, label]) =>
    el("option", { selected: value === chosen }, label),
  );
  return el("select", { onchange, ...attributes }, items);
}

export function checkbox(label, checked, toggle, attributes = {}) {
  const onchange = (event) => toggle(event.target.checked);
  const box = el("input", { type: "checkbox", checked, onchange, ...attributes });
  return el("label", { class: "check" }, box, el("span", {}, label));
}

export const field = (label, input) =>
  el("label", { class: "field" }, el("span", {}, label), input);
export const hint = (...children) => el("p", { class: "hint" }, children);

/** A model's own words. They wrap at underscores, and right-to-left ones reorder no neighbour. */
export function word(text) {
  const pieces = text.split(/(?<=_)(?!_)/);
  return el(
    "bdi",
    {},
    pieces.map((piece, at) => [at > 0 && el("wbr"), piece]),
  );
}

/** Switch a button off without `disabled`, which would throw the focus away. */
export function setEnabled(element, enabled) {
  element.setAttribute("aria-disabled", String(!enabled));
}

export function announce(text) {
  byId("announcer").textContent = text;
}
