// Loads the model, and connects each part of the page to the state.

import { call } from "./api.js";
import { App } from "./app.js";
import { button, byId, fill } from "./dom.js";
import { connectGraph } from "./graph/graph.js";
import { Model } from "./model.js";
import { connectDifferential } from "./panels/differential.js";
import { connectExclusions } from "./panels/exclusions.js";
import { connectExplanation } from "./panels/explanation.js";
import { connectFindings } from "./panels/findings.js";
import { connectNotices, notice } from "./panels/notices.js";
import { connectReport } from "./panels/report.js";
import { connectSensitivity } from "./panels/sensitivity.js";
import { connectTarget } from "./panels/target.js";
import { connectTests } from "./panels/tests.js";
import { connectToolbar } from "./panels/toolbar.js";

const PARTS = [
  connectToolbar,
  connectTarget,
  connectFindings,
  connectNotices,
  connectDifferential,
  connectTests,
  connectExplanation,
  connectExclusions,
  connectSensitivity,
  connectGraph,
  connectReport,
];

const { answer, problem } = await call("model");
if (problem) {
  const reload = button("Try again", () => location.reload());
  fill(byId("problems"), notice("error", "The model did not load", problem.message, reload));
} else {
  const app = new App(new Model(answer));
  document.body.classList.remove("loading");
  for (const connect of PARTS) connect(app);
  app.start();
}
