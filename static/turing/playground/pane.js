// One conversation on the page: its instance, its log and its running turn.

import { curlButton } from "./curl.js";
import { button, h, link, note } from "./dom.js";
import { Rating } from "./rating.js";
import { Lost, PATIENCE_MS, attachment, chat, post, problem } from "./stream.js";
import { Turn, fileView } from "./turn.js";

const TURNS_AT_ONCE = 20;
const POLL_MS = 700;
const APPROVAL_POLL_MS = 2000;
const UNREACHABLE = "Turing cannot be reached.";

export class Pane {
  conversationId;
  reviewed; // whether reviewers can read it, once it has begun
  running = null;
  #last; // the latest turn
  #outlivesPage = false; // whether the running turn goes on if this page hangs up
  #endUserId;
  #explained = new Set();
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
    for (const resized of [this.log, this.log.appendChild(element)]) this.#follower.observe(resized);
  }

  stop() {
    if (!this.running) return;
    if (!this.#outlivesPage) return this.running.abort();
    const cancelled = post(`/api/conversation/${this.conversationId}/cancel`, {}, this.setup.csrfToken);
    cancelled.catch(() => this.#last?.warn(`${UNREACHABLE} The turn was not stopped.`));
  }

  clear() {
    this.running?.abort();
    this.conversationId = this.reviewed = this.#endUserId = this.#last = undefined;
    this.#explained.clear();
    this.#follower.disconnect();
    this.log.replaceChildren();
  }

  /** Says whether the message was refused, in which case nothing of it was stored. */
  async send(message, uploads) {
    const before = this.#last;
    this.log.append(this.#echo(message, uploads));
    this.follow((this.#last = this.#newTurn()).element);
    const refused = await this.#run({ message }, uploads, () => before?.lapse());
    if (refused) this.#last = before; // and its questions still wait
    return refused;
  }

  /** Shows a stored conversation's end, to go on with. Returns its latest turn. */
  async reopen(id) {
    try {
      const { endUserId, reviewed, turns } = await this.#fetch(id);
      [this.conversationId, this.reviewed, this.#endUserId] = [id, reviewed, endUserId || undefined];
      for (const element of this.#retell(turns, true)) this.follow(element);
      if (turns.at(-1)?.status === "running") this.#watch();
      if (turns.at(-1)?.status === "waiting") this.#awaitApprovers();
      return turns.at(-1);
    } catch (error) {
      this.log.append(note("t-dropped", error.message));
    }
  }

  async #fetch(conversation, { last = TURNS_AT_ONCE, before } = {}) {
    const query = new URLSearchParams({ retelling: conversation, last, ...(before && { before }) });
    // After the back button, a browser would answer from its cache, without the latest turns.
    const options = { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await fetch(`${location.pathname}?${query}`, options).catch(() => null);
    if (!response) throw new Lost(UNREACHABLE);
    if (response.redirected) throw new Error("You have been logged out. Reload the page to log in again.");
    if (!response.ok) throw new Error((await problem(response)).detail);
    return response.json();
  }

  /** The elements of stored turns, which may be the conversation's `end`. */
  *#retell(turns, end) {
    if (turns[0]?.number > 1) yield this.#offerEarlier(turns[0].number);
    for (const stored of turns) {
      const turn = this.#rebuild(stored);
      if (end && stored === turns.at(-1)) this.#last = turn;
      else turn.lapse();
      yield* [this.#echo(stored.message, stored.files), turn.element];
    }
  }

  #rebuild({ id, number, status, message, files, feedback, events }) {
    const turn = Object.assign(this.#newTurn(), { id, feedback });
    for (const event of events) turn.take(event);
    if (status === "cancelled") turn.say("", "Stopped.");
    if (status === "failed" && events.at(-1).type !== "error") turn.warn("The turn was interrupted.");
    if (status === "failed") turn.offerRetry(() => this.#retry());
    turn.asked = { request: this.#request({ message }), files };
    if (number === 1) turn.asked.request.conversationId = undefined;
    this.#offerLinks(turn);
    if (status === "running") turn.draw();
    else turn.finish();
    return turn;
  }

  /** Shows the latest turn as it is stored, again and again until it has ended. */
  async #watch() {
    const { signal } = (this.running = new AbortController());
    const since = Date.now();
    this.#outlivesPage = true;
    this.changed();
    try {
      for (let shown; ; await new Promise((resume) => setTimeout(resume, POLL_MS))) {
        const [stored] = (await this.#fetch(this.conversationId, { last: 1 })).turns;
        if (signal.aborted) break;
        if (shown !== (shown = JSON.stringify(stored))) {
          const old = this.#last;
          old.finish();
          old.element.replaceWith((this.#last = this.#rebuild(stored)).element);
          this.#follower.observe(this.#last.element);
          if (stored.status === "running") this.#last.work(since);
        }
        if (stored.status === "waiting") this.#awaitApprovers();
        if (stored.status !== "running") break;
      }
    } catch (error) {
      if (!signal.aborted) this.#waitForNetwork(error.message);
    }
    this.running = null;
    this.changed();
  }

  /** While another team decides, the page stays free. It shows the turn again once that has moved on. */
  async #awaitApprovers() {
    const turn = this.#last;
    while (turn?.waitsForOthers) {
      await new Promise((resume) => setTimeout(resume, APPROVAL_POLL_MS));
      if (turn !== this.#last) return;
      const stored = await this.#fetch(this.conversationId, { last: 1 }).then(({ turns }) => turns[0], () => null);
      if (!stored || turn !== this.#last || this.running) continue;
      const asked = stored.events.filter((event) => event.type === "approval").length;
      if (stored.status !== "waiting" || asked !== turn.timesAsked) return this.#watch();
    }
  }

  #waitForNetwork(why) {
    const turn = this.#last;
    const lookAgain = () => turn === this.#last && !this.running && this.#watch();
    turn.warn(`${why} What you see may be out of date, and only a decision that is shown was confirmed.`);
    turn.add(h("div", { className: "t-row a-passing" }, button("Check again", lookAgain)));
    turn.finish();
    addEventListener("online", lookAgain, { once: true });
  }

  async #retry() {
    if (this.running) return;
    // What failed is not kept, so the turn is drawn anew from what is.
    if (!(await this.#run({ retry: true })) && this.#last) await this.#watch();
  }

  async #decide(decision) {
    if (this.running) return;
    await this.#run({ approvals: [decision] });
    this.#last?.question?.choices.focus();
  }

  #offerEarlier(before) {
    const show = async () => {
      offer.disabled = true;
      const fail = ({ message }) => void (offer.textContent = `${message} Try again`);
      const stored = await this.#fetch(this.conversationId, { before }).catch(fail);
      offer.disabled = false;
      if (!stored || !offer.isConnected) return;
      const next = offer.nextElementSibling;
      this.#following = false;
      offer.replaceWith(...this.#retell(stored.turns));
      next.scrollIntoView({ block: "nearest" });
      this.log.focus({ preventScroll: true });
    };
    const offer = button(`Show earlier turns (${before - 1})`, show, { className: "t-link a-earlier" });
    return offer;
  }

  #echo(text, files) {
    const shown = files.map((file) =>
      file.id
        ? fileView({ ...file, url: `/api/file/${file.id}/content` })
        : h("div", { className: "t-muted" }, file.name),
    );
    return h("div", { className: "a-said" }, text, ...shown);
  }

  #newTurn() {
    return new Turn(this.setup, (decision) => this.#decide(decision), this.#explained);
  }

  #request(body) {
    const llmInstanceId = this.instance.value || undefined;
    const draft = this.setup.draft || undefined;
    return { ...body, conversationId: this.conversationId, endUserId: this.#endUserId, llmInstanceId, draft };
  }

  #offerLinks(turn) {
    const { chatUrl, conversationsUrl, csrfToken, turnActions } = this.setup;
    if (turn.id) turn.rating ??= new Rating(this.conversationId, turn.id, csrfToken, turn.feedback);
    const trace = `${conversationsUrl}${this.conversationId}/change/?turn=${turn.id}#turn-${turn.id}`;
    turn.offer(
      turn.id && conversationsUrl && link(trace, "Trace", () => true),
      curlButton(chatUrl, turn.asked.request, turn.asked.files.length),
      ...turnActions.map(({ label, url }) => turn.id && link(url + turn.id, label, () => true)),
      turn.rating?.element,
    );
  }

  /** Streams a request's events into the latest turn. Says whether it never started. */
  async #run(body, uploads = [], onStart = () => {}) {
    const { signal } = (this.running = new AbortController());
    const [turn, request] = [this.#last, this.#request(body)];
    let started, failed, lost;
    turn.asked ??= { request, files: uploads };
    this.#outlivesPage = "approvals" in body;
    turn.work();
    this.changed();
    try {
      const attachments = uploads.length ? await Promise.all(uploads.map(attachment)) : undefined;
      const { chatUrl, csrfToken } = this.setup;
      for await (const event of chat(chatUrl, { ...request, attachments }, csrfToken, signal)) {
        if (event.type === "start") {
          [started, this.conversationId, turn.id] = [true, event.conversationId, event.turnId];
          this.reviewed = event.reviewed;
          this.setup.review ||= event.reviewed; // it was switched on after the page was loaded
          onStart();
          this.changed();
        }
        failed = event.type === "error" && event;
        turn.take(event);
        if (event.finishReason === "approval") this.#awaitApprovers();
        if (event.finishReason === "cancelled") turn.say("", "Stopped.");
      }
    } catch (error) {
      if (signal.aborted) turn.say("", "Stopped.");
      else if (!(error instanceof Lost)) turn.warn(error.message);
      else if (turn.id) lost = true;
      else turn.warn(`${UNREACHABLE} Check your connection, and send the message again.`);
    }
    if (failed && (started || body.retry)) turn.offerRetry(() => this.#retry());
    this.#offerLinks(turn);
    this.running = null;
    // A decision is refused when another tab has made it, and then the stored one counts.
    const overtaken = body.approvals && !started && [400, 409].includes(failed?.status);
    if ((lost || overtaken) && turn === this.#last) await this.#watch();
    else {
      this.changed();
      await turn.finish();
    }
    return !started && turn.element.isConnected;
  }
}
