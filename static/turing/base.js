// What all of Turing's pages share: htmx carries the CSRF token, and never fails silently.

document.addEventListener("htmx:configRequest", (event) => {
  // Every page has one, in the form that logs out.
  const token = document.querySelector("[name=csrfmiddlewaretoken]");
  if (token) event.detail.headers["X-CSRFToken"] = token.value;
});

document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname.endsWith("/admin/login/")) {
    event.preventDefault();
    location.reload();
  }
});

{
  const warn = (text) => {
    document.querySelector(".t-toast")?.remove();
    const toast = Object.assign(document.createElement("p"), { className: "t-toast", role: "alert" });
    toast.textContent = text;
    document.body.append(toast);
    setTimeout(() => toast.remove(), 8000);
  };
  document.addEventListener("htmx:sendError", () => warn("That did not work: the server cannot be reached."));
  document.addEventListener("htmx:responseError", (event) =>
    warn(`That did not work: the server answered ${event.detail.xhr.status}. Reload the page and try again.`),
  );
}

// An impatient second click must not add a thing twice. Not for ever, since a download keeps the page.
{
  const PATIENCE_MS = 5000;
  let sent = null;
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.getAttribute("method")?.toLowerCase() !== "post") return;
    if (sent?.form === event.target && event.timeStamp - sent.at < PATIENCE_MS) event.preventDefault();
    else sent = { form: event.target, at: event.timeStamp };
  });
  addEventListener("pageshow", () => (sent = null));
}

// Typing replaces a secret's mask.
document.addEventListener("focusin", (event) => event.target.matches(".t-secret") && event.target.select());
