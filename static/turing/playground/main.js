// The playground's controls: sending, stopping, attaching, comparing and starting again.

import { button, h, note } from "./dom.js";
import { renderer } from "./markdown.js";
import { Pane } from "./pane.js";
import { Call } from "./voice.js";

const form = document.getElementById("chat");
const chips = document.getElementById("attached");
const { message, instance, attach, talk, send, stop, restart, compare } = form.elements;
const csrfToken = form.elements.csrfmiddlewaretoken.value;
const setup = {
  ...JSON.parse(document.getElementById("playground-setup").textContent),
  chatUrl: form.action,
  conversationsUrl: form.dataset.conversations,
  csrfToken,
  render: renderer(form.dataset.markdown, csrfToken),
};
const panes = [...form.querySelectorAll(".a-pane")].map((pane) => new Pane(pane, setup, showState));
const shown = () => panes.filter((pane) => !pane.element.hidden);
const running = () => panes.some((pane) => pane.running);
const abort = () => panes.forEach((pane) => pane.stop());

let call = null;
let attached = [];

function setAttached(list) {
  attached = list;
  const chip = (file) =>
    button(`${file.name} ✕`, () => setAttached(attached.filter((other) => other !== file)), {
      ariaLabel: `Remove ${file.name}`,
    });
  chips.replaceChildren(...list.map(chip));
}

function addFiles(list) {
  for (const file of list) {
    if (file.size <= setup.maxFileBytes) setAttached([...attached, file]);
    else chips.append(note("t-dropped", `${file.name} is over ${setup.maxFileBytes / 2 ** 20} MB.`));
  }
}

function showState() {
  const focused = document.activeElement;
  if ([send, stop, document.body].includes(focused) || focused.disabled) message.focus();
  send.hidden = running();
  stop.hidden = !running();
  showReviewed();
  keepAddress();
}

/** A conversation that began before review was switched on stays private. */
function showReviewed() {
  document.getElementById("reviewed").hidden = !shown().some((pane) => pane.reviewed ?? setup.review);
}

/** The address names the conversations and the chosen instances, so that they outlive a reload. */
function keepAddress() {
  const query = new URLSearchParams();
  for (const { conversationId } of shown()) query.append("conversation", conversationId ?? "");
  if (!shown().some((pane) => pane.conversationId)) query.delete("conversation");
  if (instance.options.length > 1) for (const pane of shown()) query.append("instance", pane.instance.value);
  history.replaceState(null, "", `${location.pathname}${query.size ? `?${query}` : ""}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [text, uploads] = [message.value, attached];
  if (send.disabled || running() || !(text.trim() || uploads.length)) return;
  form.dispatchEvent(new Event("sending")); // the preview reads the text before it goes
  message.value = "";
  setAttached([]);
  const refusals = await Promise.all(shown().map((pane) => pane.send(text, uploads)));
  if (refusals.every(Boolean) && !message.value) {
    message.value = text;
    setAttached([...uploads, ...attached]);
  }
});

message.addEventListener("keydown", (event) => {
  if (event.key === "Escape") abort();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
// An office program also puts a picture of copied text on the clipboard.
message.addEventListener("paste", ({ clipboardData }) => {
  if (!clipboardData.getData("text")) addFiles(clipboardData.files);
});

form.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
form.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  addFiles(event.dataTransfer.files);
});

// Kept off the page, where the theme would take it for one of its own upload widgets.
const files = h("input", { type: "file", multiple: true });
attach.addEventListener("click", () => files.click());
files.addEventListener("change", () => {
  addFiles(files.files);
  files.value = "";
});

function setCall(next) {
  call = next;
  const able = setup.voiceInstances.some((id) => [id, ""].includes(instance.value));
  talk.hidden = !(call || (able && window.RTCPeerConnection));
  talk.textContent = call ? "Hang up" : "Talk";
}
setCall(null);
instance.addEventListener("change", () => setCall(call));
talk.addEventListener("click", () => {
  if (call) return call.end();
  setCall(new Call(setup, () => setCall(null)));
  panes[0].follow(call.element);
  call.start(form.dataset.voice, { llmInstanceId: instance.value || undefined, draft: setup.draft || undefined }, csrfToken);
});

function startAfresh() {
  call?.end();
  for (const pane of panes) pane.clear();
  showState();
  message.focus();
}
// It takes the place of Send, and so gets the second half of a double click.
stop.addEventListener("click", ({ detail }) => detail > 1 || abort());
restart.addEventListener("click", startAfresh);

function choose({ instance }, id) {
  if ([...instance.options].some((option) => option.value === id)) instance.value = id;
  instance.dispatchEvent(new Event("change"));
}

function setComparing(on) {
  panes[1].element.hidden = !on;
  compare.ariaPressed = String(on);
  if (!on) return;
  // Each side names its instance: with fallback, both might be answered by the same one.
  const ids = [...panes[1].instance.options].map((option) => option.value);
  choose(panes[0], instance.value || ids[0]);
  choose(panes[1], ids.find((id) => id !== instance.value));
}
compare?.addEventListener("click", () => {
  const on = panes[1].element.hidden;
  setComparing(on);
  if (on) return startAfresh(); // so that both sides have the same past
  panes[1].clear();
  showState();
});

// The theme hides the page until its script has run, so autofocus can come too early.
if (document.activeElement === document.body) message.focus();

const address = new URLSearchParams(location.search);
const [wanted, chosen] = ["conversation", "instance"].map((name) => address.getAll(name).slice(0, panes.length));
if (wanted.length > 1 || chosen.length > 1) setComparing(true);
chosen.forEach((id, side) => choose(panes[side], id));
const reopen = async (id, side) => {
  const latest = id && (await panes[side].reopen(id));
  if (latest && !(side in chosen)) choose(panes[side], latest.chosenInstanceId);
};
Promise.all(wanted.map(reopen)).finally(() => {
  for (const pane of panes) pane.instance.addEventListener("change", keepAddress);
  send.disabled = false;
  showReviewed();
});
