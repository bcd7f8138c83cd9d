// One answer on the page, built up from the chat's events.

import { badge, button, code, copy, h, isOurs, link, note, sandboxed, step } from "./dom.js";
import { Stretch } from "./markdown.js";
import { Sources } from "./sources.js";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const ENDINGS = {
  length: "The answer was cut off at the output limit.",
  content_filter: "The provider's filter ended the answer.",
  refusal: "The model refused to answer.",
  max_iterations: "The turn reached the agent's limit of model calls.",
  max_tool_calls: "The turn reached the agent's limit of tool calls.",
  max_seconds: "The turn reached the agent's time limit.",
  max_turn_tokens: "The turn reached the agent's limit of tokens.",
};
const pretty = (value) => JSON.stringify(value, null, 2);
const count = (number) => number.toLocaleString("en");

export function fileView({ name, mediaType, url }) {
  const ours = isOurs(url);
  const image = ours && IMAGES.includes(mediaType) && h("img", { src: url, alt: name });
  const sound = ours && mediaType?.startsWith("audio/");
  const player = sound && h("audio", { src: url, controls: true, preload: "metadata", ariaLabel: name });
  return h("figure", { className: "a-file" }, image, player, link(url, name || "File", isOurs));
}

export class Turn {
  #citations;
  #body = h("div", { className: "a-turn" });
  #meta = h("p", { className: "a-meta" });
  #texts = [];
  #calls = new Map();
  #decisions = new Map();
  #growing = {};
  #losses = new Set();
  #facts = {};

  /**
   * `decided` is called with the approvals, once the person has answered every one.
   * A loss that the conversation has `explained` already takes only one line.
   */
  constructor(setup, decided, explained = new Set()) {
    Object.assign(this, { setup, decided, explained, labels: setup.labels, instances: setup.instances });
    this.#citations = new Sources("Sources", setup);
    const parts = [this.#body, this.#citations.list, this.#meta];
    this.element = h("article", { className: "a-turn", ariaBusy: "true" }, ...parts);
  }

  take(event) {
    this.#handlers[event.type]?.(event);
  }

  say(tone, text) {
    this.#body.append(note(tone, text));
  }

  offer(...links) {
    const text = this.#texts.map((stretch) => stretch.text).join("");
    const copyText = async ({ target }) => (target.textContent = (await copy(text)) ? "Copied" : "Select it to copy it");
    const copier = text && button("Copy the answer", copyText, { className: "t-link" });
    this.element.append(h("div", { className: "t-row a-links" }, copier, ...links));
  }

  offerRetry(retry) {
    this.add(h("div", { className: "t-row" }, button("Retry", retry, { disabled: true })));
  }

  async finish() {
    const marked = this.#citations.mark(this.#texts.map((stretch) => stretch.text));
    await Promise.all(this.#texts.map((stretch, index) => stretch.end(marked[index])));
    this.element.ariaBusy = "false";
    for (const choice of this.element.querySelectorAll("button")) choice.disabled = false;
  }

  #handlers = {
    start: ({ llmInstanceId }) => this.#describe({ llmInstanceId }),
    usage: (usage) => this.#describe({ usage }),
    degraded: (event) => this.#degrade(event),
    citation: (citation) => this.#citations.add(citation),

    text: ({ delta }) => {
      if (!this.#growing.text) {
        const text = new Stretch(this.setup.render);
        this.add(text.element);
        this.#texts.push(text);
        this.#growing = { text };
      }
      this.#growing.text.grow(delta);
    },

    reasoning: ({ delta }) => {
      if (!this.#growing.reasoning) {
        const reasoning = h("div", { className: "a-plain t-muted" });
        Object.assign(this.add(step("Reasoning")), { open: true }).append(reasoning);
        this.#growing = { reasoning };
      }
      this.#growing.reasoning.append(delta);
    },

    tool_call: ({ id, name, arguments: given = {}, byProvider }) => {
      const gist = h("span", { className: "t-muted" }, Object.values(given).map(brief).join(", "));
      const call = step(h("strong", {}, name), badge(byProvider ? "Provider" : "Turing"), gist);
      call.append(code(pretty(given)));
      this.#calls.set(id, this.add(call));
    },

    tool_result: ({ callId, name, text, sources = [], isError }) => {
      const call = this.#calls.get(callId) ?? this.add(step(h("strong", {}, name)));
      const found = sources.length && `${sources.length} found`;
      call.firstChild.append(isError ? badge("Failed", "t-dropped") : badge(found || "Done", "t-active"));
      // None are merged, since a model cites them by the tool's own numbers.
      const listed = new Sources("Found", this.setup);
      sources.forEach((source, place) => listed.add({ ...source, quote: source.text }, place));
      call.append(listed.list, text ? code(text) : "");
      call.open ||= Boolean(isError);
    },

    file: (file) => this.add(fileView(file)),

    approval: (event) => this.#ask(event),

    done: ({ llmInstanceId, model, usage, finishReason, fallbacks, details = {} }) => {
      this.#passOver(fallbacks);
      this.#describe({ llmInstanceId, model, usage });
      if (ENDINGS[finishReason]) this.say("t-caution", ENDINGS[finishReason]);
      const { searchSuggestions, budgetWarning, ...others } = details;
      if (budgetWarning) this.say("t-caution", budgetWarning);
      if (searchSuggestions) {
        this.#meta.before(sandboxed(searchSuggestions, "Google Search suggestions"));
      }
      if (Object.keys(others).length) {
        const names = h("span", { className: "t-muted" }, Object.keys(others).join(", "));
        this.add(step(h("strong", {}, "Details"), names)).append(code(pretty(others)));
      }
    },

    error: ({ detail, degraded, fallbacks, llmInstanceId }) => {
      if (llmInstanceId) this.#describe({ llmInstanceId });
      this.#passOver(fallbacks);
      if (degraded) this.#degrade({ degraded });
      this.say("t-dropped", detail);
    },
  };

  add(element) {
    if (this.#growing.reasoning) this.#growing.reasoning.parentElement.open = false;
    this.#growing = {};
    return this.#body.appendChild(element);
  }

  #passOver(fallbacks = []) {
    for (const { llmInstanceId, code: why, detail } of fallbacks) {
      const title = h("strong", {}, `“${this.instances[llmInstanceId]}” was passed over.`);
      this.add(step(title, badge(why, "t-caution"))).append(h("p", {}, detail));
    }
  }

  #degrade({ degraded = [] }) {
    for (const { key, status, message, fix, fixUrl } of degraded) {
      // An error repeats the losses that came before it.
      if (this.#losses.has(key + message)) continue;
      this.#losses.add(key + message);
      const tone = status === "dropped" ? "t-dropped" : "t-caution";
      const fate = status === "active" ? "fires in part" : `was ${status}`;
      const title = h("strong", {}, `${this.labels[key] ?? `“${key}”`} ${fate}.`);
      const repair = fixUrl && this.setup.inspects && link(fixUrl, "Fix it", isOurs);
      const told = [h("summary", {}, title), h("p", {}, ` ${message} ${fix} `, repair)];
      this.#body.append(h("details", { className: `t-note ${tone}`, open: !this.explained.has(message) }, ...told));
      this.explained.add(message);
      this.#describe({ losses: this.#losses.size });
    }
  }

  #ask({ callId, name, arguments: given = {}, reason }) {
    this.#decisions.set(callId, null);
    const decide = (approved) => () => {
      choices.replaceChildren(badge(approved ? "Approved" : "Denied", approved ? "t-active" : "t-dropped"));
      this.#decisions.set(callId, { callId, approved });
      const approvals = [...this.#decisions.values()];
      if (approvals.every(Boolean)) this.decided(approvals);
    };
    const choices = h(
      "div",
      { className: "t-row", role: "group", ariaLabel: `Approval of ${name}` },
      button("Approve", decide(true), { className: "t-button t-primary", disabled: true }),
      button("Deny", decide(false), { disabled: true }),
    );
    const question = h("p", {}, h("strong", {}, `${name} needs your approval. `), reason);
    this.add(h("div", { className: "t-note t-caution" }, question, code(pretty(given)), choices));
  }

  #describe(facts) {
    const { llmInstanceId, model, usage, losses } = Object.assign(this.#facts, facts);
    const parts = [this.instances[llmInstanceId], model, ...(usage ? spent(usage) : [])];
    this.#meta.textContent = parts.filter(Boolean).join(" · ");
    // After a long answer, the notes at its top are out of sight.
    if (losses) this.#meta.append(" ", badge(`${losses} not as asked`, "t-dropped"));
  }
}

const brief = (value) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 120);

function spent({ inputTokens = 0, outputTokens = 0, cachedInputTokens, reasoningTokens, costUsd }) {
  const ofWhich = (tokens, kind) => (tokens ? ` (${count(tokens)} ${kind})` : "");
  const dollars = { style: "currency", currency: "USD", maximumSignificantDigits: 3 };
  return [
    `${count(inputTokens)} tokens in${ofWhich(cachedInputTokens, "cached")}`,
    `${count(outputTokens)} out${ofWhich(reasoningTokens, "reasoning")}`,
    costUsd == null ? "price unknown" : Number(costUsd).toLocaleString("en", dollars),
  ];
}
