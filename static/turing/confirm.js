// The server can answer a switch with a question, which arrives in #confirm.

// Not on the swap: htmx wires the buttons a moment later, and a press before that is lost.
document.addEventListener("htmx:afterSettle", ({ detail }) => {
  if (detail.target.id !== "confirm") return;
  const dialog = detail.target.querySelector("dialog");
  dialog.querySelector("[data-cancel]").addEventListener("click", () => dialog.close());
  // Before the swap, so that focus is back on the switch when htmx looks for it.
  dialog.addEventListener("htmx:beforeOnLoad", () => dialog.close());
  dialog.showModal();
});
