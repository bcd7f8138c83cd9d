// A thumb up or down for one answer, and a comment to go with it.

import { button, h, note } from "./dom.js";
import { post, problem } from "./stream.js";

const RATINGS = { up: "Good answer", down: "Bad answer" };
const MAX_COMMENT = 5000;

export class Rating {
  #buttons = Object.entries(RATINGS).map(([value, text]) =>
    button(text, () => this.#choose(value), { value, className: "t-link" }),
  );
  #comment = h("input", { className: "a-input", ariaLabel: "Comment", placeholder: "Why? (optional)", maxLength: MAX_COMMENT });
  #form = h("span", { className: "t-row" }, this.#comment, button("Save the comment", () => this.#save(this.#rating)));
  #status = h("span", { className: "t-muted", ariaLive: "polite" });
  #rating;
  #saving = Promise.resolve();

  /** `stored` is the turn's feedback, if it has any. */
  constructor(conversationId, turnId, csrfToken, stored) {
    Object.assign(this, { url: `/api/conversation/${conversationId}/feedback`, turnId, csrfToken });
    this.#comment.value = stored?.comment ?? "";
    this.#comment.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault(); // or the chat's form would send its message
      this.#save(this.#rating);
    };
    this.element = h("span", { className: "t-row a-rating" }, ...this.#buttons, this.#form, this.#status);
    this.#show(stored?.rating);
  }

  #show(rating) {
    this.#rating = rating;
    for (const each of this.#buttons) each.ariaPressed = String(each.value === rating);
    this.#form.hidden = !rating;
  }

  /** The same button again takes the rating back. */
  #choose(rating) {
    this.#save(rating === this.#rating ? undefined : rating);
  }

  #save(rating) {
    const { url, turnId, csrfToken } = this;
    const send = () =>
      rating
        ? post(url, { turnId, rating, comment: this.#comment.value }, csrfToken)
        : fetch(`${url}?turnId=${turnId}`, { method: "DELETE", headers: { "X-CSRFToken": csrfToken } });
    // One after the other, so that the last click is the one that is stored.
    this.#saving = this.#saving.then(async () => {
      this.#status.replaceChildren();
      const response = await send().catch(() => null);
      if (!response?.ok) {
        const why = response ? (await problem(response)).detail : "Turing cannot be reached.";
        return this.#status.replaceChildren(note("t-dropped", `Not saved. ${why}`));
      }
      this.#show(rating);
      this.#status.replaceChildren(rating ? "Saved." : "Rating taken back.");
    });
  }
}
