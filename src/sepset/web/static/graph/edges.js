// The lines between the boxes.

import { svg } from "../dom.js";

const HUB_DEGREE = 20;
const ARROW = 10;

/** `{ends, element}` for each route. A hub's are faint and lie beneath, or they would hide the rest. */
export function drawEdges(model, routes) {
  const isHub = (name) => model.variables.get(name).neighbours.size > HUB_DEGREE;
  const isFaint = ({ parent, child }) => isHub(parent) || isHub(child);
  const ordered = routes.toSorted((first, second) => isFaint(second) - isFaint(first));
  return ordered.map((route) => {
    const { parent, child, points } = route;
    const line = svg("path", { d: `M${points.join("L")}` });
    const head = model.about.directed && svg("polygon", { points: arrowhead(points).join(" ") });
    const element = svg("g", { class: isFaint(route) && "faint" }, line, head);
    return { ends: [parent, child], element };
  });
}

function arrowhead(points) {
  const [[fromX, fromY], [x, y]] = points.slice(-2);
  const angle = Math.atan2(y - fromY, x - fromX);
  const barb = (turn) => [x - ARROW * Math.cos(angle + turn), y - ARROW * Math.sin(angle + turn)];
  return [[x, y], barb(0.4), barb(-0.4)];
}
