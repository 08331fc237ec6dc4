// A part of the page that shows the answer to its latest request, and never an earlier one's.

import { ApiError } from "./api.js";
import { empty, fill, html, withCode } from "./dom.js";

export class Region {
  #controller = new AbortController();

  constructor(element) {
    this.element = element;
  }

  /** Cancel what is loading, and show this instead. */
  show(...content) {
    this.#controller.abort();
    this.element.removeAttribute("aria-busy");
    fill(this.element, content);
  }

  /** `render(signal)` gives the content, or undefined to keep what is there. A refusal is shown in its place. */
  async load(render, { quietly = false } = {}) {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    if (!quietly) this.element.setAttribute("aria-busy", "true");
    try {
      const content = await render(signal);
      if (!signal.aborted && content !== undefined) fill(this.element, content);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      fill(this.element, failure(error, () => this.load(render)));
    } finally {
      if (!signal.aborted) this.element.removeAttribute("aria-busy");
    }
  }
}

function failure(error, retry) {
  if (error.status === 401 || error.status === 403) return empty("Not open to this key", withCode(error.message));
  return empty("This could not be loaded", withCode(error.message), html("button", { onclick: retry }, "Try again"));
}
