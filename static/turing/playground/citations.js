// A turn's sources, numbered, and their marks in its text.

import { h, isSource, isWeb, link } from "./dom.js";

export class Citations {
  list = h("ol", { className: "a-sources", ariaLabel: "Sources" });
  #numbers = new Map();
  #marks = new Map(); // from an offset in code points to the numbers that end there

  add({ url, title, quote, end }) {
    const source = url || title || quote;
    if (!this.#numbers.has(source)) {
      this.#numbers.set(source, this.#numbers.size + 1);
      const host = isWeb(url) && URL.canParse(url) && new URL(url).hostname;
      const beside = h("span", { className: "t-muted" }, " ", host || quote);
      const name = link(url, title || url || "Source", isSource);
      this.list.append(h("li", { title: quote ?? "" }, name, beside));
    }
    if (end) this.#marks.set(end, new Set(this.#marks.get(end)).add(this.#numbers.get(source)));
  }

  /** The stretches of the whole text, in order, each with "[1]" after what a source backs. */
  mark(stretches) {
    let offset = 0;
    return stretches.map((stretch) => {
      const points = Array.from(stretch);
      for (const [end, numbers] of this.#marks) {
        let at = end - offset - 1;
        if (at >= points.length) continue;
        while (at >= 0 && !points[at].trim()) at--;
        // Anything after a closing fence would keep the code block open.
        if (at < 0 || points.slice(Math.max(0, at - 2), at + 1).join("") === "```") continue;
        points[at] += `\u00a0[${[...numbers].join(", ")}]`;
      }
      offset += points.length;
      return points.join("");
    });
  }
}
