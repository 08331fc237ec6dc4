// A part of the page that shows the answer to its latest request, and never an earlier one's.

import { ApiError } from "./api.js";
import { empty, fill, html, withCode } from "./dom.js";

let edition = 0;

/** Make every region load again when it is next asked to `follow`. */
export const expireRegions = () => edition++;

export class Region {
  #controller = new AbortController();
  #following = null;

  constructor(element) {
    this.element = element;
  }

  /** Cancel what is loading, and show this instead. */
  show(...content) {
    this.#controller.abort();
    this.#following = null;
    this.element.removeAttribute("aria-busy");
    this.#replace(content);
  }

  expire() {
    this.#following = null;
  }

  /** Load, unless what is here was made from the same `inputs`. */
  async follow(inputs, render) {
    const following = JSON.stringify([edition, inputs]);
    if (following === this.#following) return;
    this.#following = following;
    await this.load(render);
  }

  /** `render(signal)` gives the content, or undefined to keep what is there. A refusal is shown in its place. */
  async load(render, { quietly = false } = {}) {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    if (!quietly) this.element.setAttribute("aria-busy", "true");
    try {
      const content = await render(signal);
      if (!signal.aborted && content !== undefined) this.#replace(content);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.#following = null;
      this.#replace(failure(error, () => this.load(render)));
    } finally {
      if (!signal.aborted) this.element.removeAttribute("aria-busy");
    }
  }

  /** The focus passes to the control with the same `data-key`, or else stays in the region. */
  #replace(content) {
    const focused = this.element.contains(document.activeElement) ? document.activeElement : null;
    fill(this.element, content);
    if (!focused || focused.isConnected) return;
    const twin = [...this.element.querySelectorAll("[data-key]")].find(
      (one) => one.dataset.key === focused.dataset.key,
    );
    if (!twin) this.element.tabIndex = -1;
    (twin ?? this.element).focus({ preventScroll: true });
  }
}

function failure(error, retry) {
  if (error.status === 401 || error.status === 403) return empty("Not open to this key", withCode(error.message));
  return empty("This could not be loaded", withCode(error.message), html("button", { onclick: retry }, "Try again"));
}
