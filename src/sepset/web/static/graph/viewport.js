// Pan and zoom by mouse, touch and keyboard. It moves one element inside a frame.

const CLOSEST = 2;
const MARGIN = 16;
const KEY_STEP = 80;
const DRAG_START = 4; // Pixels that a pointer may slip and still click.

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  #size = { width: 1, height: 1 };
  #pointers = new Map();
  #travelled = 0;
  #fitted = true;

  constructor(frame, world, onZoom) {
    Object.assign(this, { frame, world, onZoom });
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#press(event));
    frame.addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
      frame.addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    }
    frame.addEventListener("keydown", (event) => this.#key(event));
    new ResizeObserver(() => this.#fitted && this.fit()).observe(frame);
  }

  /** Show the whole of a drawing of this size. */
  fit(size = this.#size) {
    this.#size = size;
    this.scale = this.#fittingScale();
    this.approach(size.width / 2, size.height / 2, this.scale);
    this.#fitted = true;
  }

  /** Bring a point of the drawing to the middle, or as near as leaves no empty side. */
  approach(x, y, scale) {
    const offset = (at, length, room) => {
      const spare = room - length * scale;
      if (spare >= 0) return spare / 2;
      return Math.min(Math.max(room / 2 - at * scale, spare - MARGIN), MARGIN);
    };
    this.scale = scale;
    this.#place(
      offset(x, this.#size.width, this.frame.clientWidth),
      offset(y, this.#size.height, this.frame.clientHeight),
    );
  }

  /** Pan as little as brings a box of the drawing into view. */
  reveal({ x, y, width, height }) {
    const shift = (start, length, room) =>
      Math.max(MARGIN - start, Math.min(0, room - MARGIN - start - length * this.scale));
    this.pan(
      shift(this.x + x * this.scale, width, this.frame.clientWidth),
      shift(this.y + y * this.scale, height, this.frame.clientHeight),
    );
  }

  pan(dx, dy) {
    if (dx || dy) this.#place(this.x + dx, this.y + dy);
  }

  /** Zoom about a point of the frame, which stays where it is. */
  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.#fittingScale() / 2), CLOSEST);
    const ratio = scale / this.scale;
    this.scale = scale;
    this.#place(x - (x - this.x) * ratio, y - (y - this.y) * ratio);
  }

  #fittingScale() {
    const across = (this.frame.clientWidth - 2 * MARGIN) / this.#size.width;
    const down = (this.frame.clientHeight - 2 * MARGIN) / this.#size.height;
    return Math.max(Math.min(across, down, 1.2), 0.01);
  }

  #place(x, y) {
    Object.assign(this, { x, y });
    this.#fitted = false;
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${this.scale})`;
    this.onZoom(this.scale);
  }

  #zoomAt(factor, clientX, clientY) {
    const { left, top } = this.frame.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  // The wheel scrolls the page until the graph has been clicked. A touchpad's pinch sets ctrlKey.
  #wheel(event) {
    if (!event.ctrlKey && !this.frame.contains(document.activeElement)) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.#zoomAt(2 ** (-pixels / 400), event.clientX, event.clientY);
  }

  #press(event) {
    if (event.button !== 0) return;
    if (!this.#pointers.size) this.#travelled = 0;
    this.#pointers.set(event.pointerId, event);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    this.#travelled += distance(event, last);
    if (this.#travelled < DRAG_START) return;
    this.frame.setPointerCapture(event.pointerId); // So a drag does not end by clicking a node.
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (!other) return this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
    const spread = distance(event, other) / distance(last, other);
    if (spread > 0 && spread < Infinity) this.#zoomAt(spread, other.clientX, other.clientY);
  }

  #key(event) {
    const pans = event.shiftKey || event.target === this.frame;
    const direction = pans && DIRECTIONS.get(event.key);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (direction) this.pan(-direction.x * KEY_STEP, -direction.y * KEY_STEP);
    else if (event.key === "+" || event.key === "=") this.zoom(ZOOM_STEP);
    else if (event.key === "-") this.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }
}

export const ZOOM_STEP = 1.4;
export const DIRECTIONS = new Map([
  ["ArrowLeft", { x: -1, y: 0 }],
  ["ArrowRight", { x: 1, y: 0 }],
  ["ArrowUp", { x: 0, y: -1 }],
  ["ArrowDown", { x: 0, y: 1 }],
]);

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
