// Says whether a change on the picker or on Request Options was saved.

const SAVING = "Saving…";
const state = document.getElementById("save-state");
const saves = (event) => event.detail.requestConfig.verb === "post";
let fading;

document.addEventListener("htmx:beforeRequest", (event) => {
  if (!saves(event)) return;
  clearTimeout(fading);
  state.textContent = SAVING;
  event.detail.xhr.addEventListener("loadend", () => {
    clearTimeout(fading);
    fading = setTimeout(() => state.textContent === "Saved" && state.replaceChildren(), 2000);
  });
});

// Only the server writes "Saved". A login page, an error or no answer leaves the text as it was.
document.addEventListener("htmx:afterRequest", (event) => {
  if (!saves(event) || state.textContent !== SAVING) return;
  const failure = document.createElement("span");
  failure.className = "a-failure";
  failure.textContent = "Not saved. Reload the page, and try again.";
  state.replaceChildren(failure);
});
