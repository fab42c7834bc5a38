// Asking the server. Every failure becomes a problem: `{kind, message, conflict}`.

const UNREACHABLE = {
  kind: "unreachable",
  message: "The server does not answer. Check that “sepset serve” is still running.",
};
const REPLACED = {
  kind: "replaced",
  message: "The server now has another model, or other settings, than this page was opened with.",
};

/** The server's mark for the model that this page shows. */
let served = null;

/** `{answer}` or `{problem}`. It posts if there is a body, which is JSON text. */
export async function call(route, body, signal) {
  const posting = body && { method: "POST", body, headers: { "Content-Type": "application/json" } };
  try {
    const response = await fetch(`api/${route}`, { ...posting, signal });
    const content = await response.json();
    const mark = response.headers.get("Sepset-Model");
    if (mark && mark !== (served ??= mark)) return { problem: REPLACED };
    return response.ok ? { answer: content } : { problem: content.error ?? UNREACHABLE };
  } catch {
    return { problem: UNREACHABLE };
  }
}

/** A standing question. Its `answer` or `problem` is always of the latest asking, or absent. */
export class Query {
  #body = null;
  #asking = null;

  constructor(route, onSettled) {
    Object.assign(this, { route, onSettled });
  }

  get waiting() {
    return this.#asking !== null;
  }

  /** Ask, unless this is what was last asked. Null withdraws the question. */
  async ask(question) {
    const body = question && JSON.stringify(question);
    if (body === this.#body) return;
    this.#asking?.abort();
    this.#body = body;
    this.answer = this.problem = undefined;
    const asking = (this.#asking = body && new AbortController());
    if (!asking) return;
    const outcome = await call(this.route, body, asking.signal);
    if (asking !== this.#asking) return;
    this.#asking = null;
    Object.assign(this, outcome);
    this.onSettled();
  }
}
