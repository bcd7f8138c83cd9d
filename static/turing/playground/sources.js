// Sources, numbered, with their passages and their marks in a text.

import { h, isWeb, link } from "./dom.js";

const DOCUMENT = /^\/api\/knowledge-base\/[\w/-]+(#.*)?$/;

export class Sources {
  #items = new Map();
  #marks = new Map(); // from an offset in code points to the numbers that end there

  /** Whoever may not open documents still reads the passages that their conversation holds. */
  constructor(label, { publicUrl, opensDocuments }) {
    this.list = h("ol", { className: "a-sources", ariaLabel: label });
    this.list.dataset.label = label;
    this.isDocument = (url) => DOCUMENT.test(url.startsWith(publicUrl) ? url.slice(publicUrl.length) : url);
    this.opens = (url) => (this.isDocument(url) ? opensDocuments : isWeb(url));
  }

  /** Those with the same `key` are one source. */
  add({ url = "", title, quote, end }, key = url || title || quote) {
    if (!this.#items.has(key)) this.#items.set(key, this.#item(url, title));
    const { number, passages, quotes } = this.#items.get(key);
    if (quote && !quotes.has(quote)) {
      quotes.add(quote);
      Object.assign(passages, { hidden: false }).append(h("blockquote", {}, quote));
    }
    if (end) this.#marks.set(end, new Set(this.#marks.get(end)).add(number));
  }

  #item(url, title) {
    const host = !this.isDocument(url) && isWeb(url) && URL.canParse(url) && new URL(url).hostname;
    const passages = h("details", { className: "a-passages", hidden: true }, h("summary", {}, "Read the passage"));
    const name = link(url, title || url || "Source", this.opens);
    this.list.append(h("li", {}, name, " ", host && h("span", { className: "t-muted" }, host, " "), passages));
    return { number: this.#items.size + 1, passages, quotes: new Set() };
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
