// Sources, by their numbers, with their passages.

import { h, isWeb, link } from "./dom.js";

const DOCUMENT = /^\/api\/knowledge-base\/[\w/-]+(#.*)?$/;
let lists = 0;

export class Sources {
  id = `source-${++lists}`;
  #items = new Map();

  constructor(label, { publicUrl }) {
    this.list = h("ol", { className: "a-sources", ariaLabel: label });
    this.list.dataset.label = label;
    this.isDocument = (url) => DOCUMENT.test(url.startsWith(publicUrl) ? url.slice(publicUrl.length) : url);
    this.opens = (url) => this.isDocument(url) || isWeb(url);
  }

  /** Those with the same number are one source. One with none cannot be cited, and gets a bullet. */
  add({ url = "", title, quote, number }) {
    const key = number || Symbol();
    if (!this.#items.has(key)) this.#items.set(key, this.#item(url, title, number));
    const { passages, quotes } = this.#items.get(key);
    if (!quote || quotes.has(quote)) return;
    quotes.add(quote);
    Object.assign(passages, { hidden: false }).append(h("blockquote", {}, quote));
  }

  #item(url, title, number) {
    const host = !this.isDocument(url) && isWeb(url) && URL.canParse(url) && new URL(url).hostname;
    const passages = h("details", { className: "a-passages", hidden: true }, h("summary", {}, "Read the passage"));
    const name = link(url, title || url || "Source", this.opens);
    const place = number ? { value: number, id: `${this.id}-${number}` } : {};
    const item = h("li", place, name, " ", host && h("span", { className: "t-muted" }, host, " "), passages);
    this.list.insertBefore(item, [...this.list.children].find((other) => other.value > number) ?? null);
    return { passages, quotes: new Set() };
  }
}
