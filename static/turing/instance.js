// An instance's page.

// A switch that was not saved goes back, so that it never shows a state that is not stored.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const { elt, successful, xhr } = detail;
  const saved = successful && xhr.getResponseHeader("HX-Retarget") !== "#confirm";
  if (!saved && elt.matches(".t-switch")) elt.checked = elt.defaultChecked;
});

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.target.id === "test-result") detail.target.textContent = "Asking the model…";
});

document.addEventListener("change", ({ target }) => {
  if (target.id !== "model-choice" || !target.value) return;
  const model = document.getElementById("id_model_name");
  model.value = target.value;
  model.dispatchEvent(new Event("input", { bubbles: true }));
});

// An account gives the key and the URL.
for (const event of ["DOMContentLoaded", "change"]) {
  document.addEventListener(event, () => {
    const shared = Boolean(document.getElementById("id_provider_account")?.value);
    for (const input of document.querySelectorAll("#id_api_key, #id_url")) input.disabled = shared;
  });
}

// A result describes the form as it was.
document.addEventListener("input", ({ target }) => {
  if (target.closest("#vendor-fields")) document.getElementById("test-result").replaceChildren();
});

// Unfold hides the page until Alpine has started, which is after the browser's own jump.
addEventListener("load", () => document.getElementById(location.hash.slice(1))?.scrollIntoView());

// The page's own Save button saves settings that were typed under a gate, too.
{
  const unsaved = () => [...document.querySelectorAll(".t-gate form[data-unsaved]")];
  document.addEventListener("input", ({ target }) => {
    target.closest(".t-gate form")?.toggleAttribute("data-unsaved", true);
  });
  document.getElementById("llminstance_form").addEventListener("submit", async (event) => {
    if (!unsaved().length) return;
    event.preventDefault();
    for (const form of unsaved()) await htmx.ajax("POST", form.getAttribute("hx-post"), { source: form });
    const [refused] = unsaved();
    if (refused) refused.closest(".t-gate").scrollIntoView();
    else event.target.requestSubmit(event.submitter);
  });
  addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());
}
