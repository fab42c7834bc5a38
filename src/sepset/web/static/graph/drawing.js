// The boxes and edges of one layout, and moving the focus among them.

import { el, setVars, svg } from "../dom.js";
import { drawEdges } from "./edges.js";
import { sizeOf } from "./nodes.js";
import { DIRECTIONS, Viewport } from "./viewport.js";

// The scales at which a box has room for all its rows, for one number, and for a short name.
const NEAR = 0.75;
const MIDDLE = 0.55;
const LEGIBLE = 0.27;

export class Drawing {
  /** Name to `{element, x, y, width, height}`. */
  boxes = new Map();
  #edges = [];
  #traced = svg("g", { class: "traced" });

  constructor(model, frame, onChoose) {
    Object.assign(this, { model, frame, onChoose });
    this.world = frame.appendChild(el("div", { class: "world" }));
    this.viewport = new Viewport(frame, this.world, (scale) => {
      this.world.classList.toggle("far", scale < NEAR);
      this.world.classList.toggle("distant", scale < MIDDLE);
      setVars(this.world, { scale });
    });
  }

  /** Show all of it, or if that cannot be read, the part around the box `start`. */
  show({ width, height, centres, routes }, start) {
    const placed = new Map(Object.entries(centres));
    const variables = this.model.where(({ name }) => placed.has(name));
    this.boxes = new Map(variables.map((it) => [it.name, this.#box(it, placed.get(it.name))]));
    this.#edges = drawEdges(this.model, routes);
    const layers = [this.#edges.map(elementOf), this.#traced];
    const lines = svg("svg", { width, height, "aria-hidden": "true" }, layers);
    this.world.replaceChildren(lines, ...[...this.boxes.values()].map(elementOf));
    this.#enterAt(start);
    this.#highlight(null);
    setVars(this.frame, { aspect: width / height, tallest: `${height}px` });
    this.viewport.fit({ width, height });
    if (this.viewport.scale < LEGIBLE) this.viewport.approach(...placed.get(start), 1.5 * LEGIBLE);
  }

  /** Focus a box, and bring it near enough to read. */
  visit(name, { zoom }) {
    const { element, x, y, width, height } = this.boxes.get(name);
    if (zoom)
      this.viewport.approach(x + width / 2, y + height / 2, Math.max(this.viewport.scale, 1));
    element.focus({ preventScroll: true });
    this.frame.scrollIntoView({ block: "nearest" });
  }

  #box(variable, [centreX, centreY]) {
    const { name } = variable;
    const [width, height] = sizeOf(variable);
    const place = { x: centreX - width / 2, y: centreY - height / 2, width, height };
    const element = el("button", {
      type: "button",
      class: "node",
      tabindex: -1,
      "aria-haspopup": "dialog",
      vars: place,
      onclick: () => this.onChoose(variable),
      onkeydown: (event) => this.#step(event, name),
      onfocus: () => this.#focused(name),
      onblur: () => this.#highlight(null),
      onpointerenter: () => this.#highlight(name),
      onpointerleave: () => this.#highlight(null),
    });
    return { element, ...place };
  }

  #focused(name) {
    const box = this.boxes.get(name);
    this.#enterAt(name);
    this.#highlight(name);
    // Under a mouse, the box must stay put until the click is over.
    if (box.element.matches(":focus-visible")) this.viewport.reveal(box);
  }

  /** The graph is one stop for the Tab key. */
  #enterAt(chosen) {
    for (const [name, { element }] of this.boxes) element.tabIndex = name === chosen ? 0 : -1;
  }

  #highlight(chosen) {
    const neighbours = this.model.variables.get(chosen)?.neighbours;
    this.world.classList.toggle("tracing", chosen !== null);
    for (const [name, { element }] of this.boxes) {
      element.classList.toggle("lit", name === chosen || Boolean(neighbours?.has(name)));
    }
    // Copies on top, since a bundle of other edges may cover them.
    const own = this.#edges.filter(({ ends }) => ends.includes(chosen));
    this.#traced.replaceChildren(...own.map(({ element }) => element.cloneNode(true)));
  }

  #step(event, name) {
    const direction = !event.shiftKey && !event.altKey && DIRECTIONS.get(event.key);
    if (!direction) return;
    event.preventDefault();
    nearest(this.boxes.get(name), this.boxes.values(), direction)?.element.focus({
      preventScroll: true,
    });
  }
}

const elementOf = ({ element }) => element;

/** The nearest box in a direction, where straying to the side counts double. */
function nearest(from, boxes, direction) {
  const cost = ({ x, y }) => {
    const [dx, dy] = [x - from.x, y - from.y];
    const ahead = dx * direction.x + dy * direction.y;
    return ahead > 0 ? ahead + 2 * Math.abs(dx * direction.y - dy * direction.x) : Infinity;
  };
  const ahead = [...boxes].filter((box) => cost(box) < Infinity);
  return ahead.sort((first, second) => cost(first) - cost(second))[0];
}
