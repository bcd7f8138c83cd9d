// One conversation on the page: its instance, its log and its running turn.

import { curlButton } from "./curl.js";
import { h, link, note } from "./dom.js";
import { retold } from "./reopen.js";
import { attachment, chat } from "./stream.js";
import { Turn, fileView } from "./turn.js";

export class Pane {
  conversationId;
  running = null;
  #endUserId;
  #following = true;
  #follower = new ResizeObserver(() => this.#following && this.log.scrollTo(0, this.log.scrollHeight));

  /** `changed` is called when a turn starts or ends, and when the conversation gets its id. */
  constructor(element, setup, changed) {
    Object.assign(this, { element, setup, changed });
    this.instance = element.querySelector("select");
    const log = (this.log = element.querySelector(".a-log"));
    // The log follows the answer, unless the reader has scrolled up.
    let lastTop = 0;
    log.addEventListener("scroll", () => {
      const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
      this.#following = atEnd || (this.#following && log.scrollTop >= lastTop);
      lastTop = log.scrollTop;
    });
  }

  follow(element) {
    this.#following = true;
    this.#follower.observe(this.log.appendChild(element));
  }

  clear() {
    this.running?.abort();
    this.conversationId = this.#endUserId = undefined;
    this.#follower.disconnect();
    this.log.replaceChildren();
  }

  /** Says whether the message was refused, in which case nothing of it was stored. */
  send(message, uploads) {
    this.#echo(message, uploads);
    return this.#run({ message }, uploads);
  }

  /** Shows a stored conversation, to go on with. Returns the instance that answered last. */
  async reopen(id) {
    const response = await fetch(`/api/conversation/${encodeURIComponent(id)}`);
    const stored = await response.json();
    if (!response.ok) return this.log.append(note("t-dropped", stored.detail));
    if (stored.agentId !== this.setup.agentId) {
      return this.log.append(note("t-dropped", "That conversation was with another agent."));
    }
    this.#endUserId = stored.endUserId || undefined;
    for (const { id: turnId, messages: [said], reply } of stored.turns) {
      const files = said.parts.filter((part) => part.type === "file");
      const request = this.#request({ message: said.text });
      this.conversationId = stored.id;
      this.#echo(said.text, files);
      const turn = this.#newTurn();
      const waiting = turnId === stored.turns.at(-1).id ? stored.approvals : [];
      for (const event of [...retold(reply), ...waiting]) turn.take(event);
      this.#offerLinks(turn, turnId, request, files);
      turn.finish(this.setup.renderMarkdown);
    }
    return stored.turns.at(-1)?.reply?.llmInstanceId;
  }

  #echo(text, files) {
    const shown = files.map((file) =>
      file.id
        ? fileView({ ...file, url: `/api/file/${file.id}/content` })
        : h("div", { className: "t-muted" }, file.name),
    );
    this.log.append(h("div", { className: "a-said" }, text, ...shown));
  }

  #newTurn() {
    const turn = new Turn(this.setup, (approvals) => this.#run({ approvals }));
    this.follow(turn.element);
    return turn;
  }

  #request(body) {
    const llmInstanceId = this.instance.value || undefined;
    return { ...body, conversationId: this.conversationId, endUserId: this.#endUserId, llmInstanceId };
  }

  #offerLinks(turn, turnId, request, files) {
    const { chatUrl, conversationsUrl } = this.setup;
    const trace = `${conversationsUrl}${this.conversationId}/change/#turn-${turnId}`;
    turn.offer(
      turnId && conversationsUrl && link(trace, "Trace", () => true),
      "message" in request && curlButton(chatUrl, request, files.length),
    );
  }

  async #run(body, uploads = []) {
    // A new turn leaves earlier questions unanswered for good.
    for (const stale of this.log.querySelectorAll(".t-button")) stale.remove();
    const { signal } = (this.running = new AbortController());
    const [turn, request] = [this.#newTurn(), this.#request(body)];
    let started, failed;
    this.changed();
    try {
      const attachments = uploads.length ? await Promise.all(uploads.map(attachment)) : undefined;
      const { chatUrl, csrfToken } = this.setup;
      for await (const event of chat(chatUrl, { ...request, attachments }, csrfToken, signal)) {
        if (event.type === "start") {
          [started, this.conversationId] = [event, event.conversationId];
          this.changed();
        }
        failed = event.type === "error";
        turn.take(event);
      }
    } catch (error) {
      if (signal.aborted) turn.say("", "Stopped.");
      else turn.say("t-dropped", `The turn did not finish: ${error.message}.`);
    }
    if (failed && (started || body.retry)) turn.offerRetry(() => this.#run({ retry: true }));
    this.#offerLinks(turn, started?.turnId, request, uploads);
    this.running = null;
    this.changed();
    await turn.finish(this.setup.renderMarkdown);
    return !started && turn.element.isConnected;
  }
}
