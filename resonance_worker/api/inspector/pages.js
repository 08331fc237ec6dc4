// A region that shows a long list a page at a time, and says how much there is.

import { html } from "./dom.js";
import { number } from "./format.js";
import { keepOffset, keptOffset } from "./place.js";
import { Region } from "./region.js";

export class Pages extends Region {
  constructor(element, limit) {
    super(element);
    this.limit = limit;
  }

  /**
   * `renderPage({offset, limit}, signal)` gives `{content, total}`. It is given no offset until a page has been
   * turned, and may then answer with the `offset` that it chose.
   */
  follow(inputs, renderPage) {
    const list = JSON.stringify(inputs);
    const asked = keptOffset(this.element.id, list);
    const turn = (offset) => {
      keepOffset(this.element.id, list, offset);
      return this.follow(inputs, renderPage);
    };
    return super.follow([inputs, asked], async (signal) => {
      const page = await renderPage({ offset: asked ?? undefined, limit: this.limit }, signal);
      const { content, total, offset = asked ?? 0 } = page;
      // An erasure can empty the last page.
      if (offset > 0 && offset >= total) return turn(Math.max(0, Math.ceil(total / this.limit) - 1) * this.limit);
      return [content, total > this.limit && this.#pager(offset, total, turn)];
    });
  }

  #pager(offset, total, turn) {
    const button = (label, to) => {
      const isPossible = to >= 0 && to < total;
      const onclick = () => isPossible && turn(to).then(() => this.#showStart());
      // Not `disabled`, which would drop the focus on reaching the last page.
      return html(
        "button",
        { class: "quiet", "data-key": label, "aria-disabled": String(!isPossible), onclick },
        label,
      );
    };
    const range = `${number(offset + 1)}–${number(Math.min(total, offset + this.limit))} of ${number(total)}`;
    const buttons = [button("Previous", offset - this.limit), button("Next", offset + this.limit)];
    return html("div", { class: "pager" }, html("p", { role: "status" }, range), buttons);
  }

  #showStart() {
    const card = this.element.closest(".card");
    if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
  }
}
