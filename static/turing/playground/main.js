// The playground's controls: sending, stopping, attaching and starting again.

import { button, h, note } from "./dom.js";
import { retold } from "./reopen.js";
import { attachment, chat } from "./stream.js";
import { Turn } from "./turn.js";
import { Call } from "./voice.js";

const setup = JSON.parse(document.getElementById("playground-setup").textContent);
const form = document.getElementById("chat");
const log = document.getElementById("log");
const chips = document.getElementById("attached");
const { message, instance, attach, talk, send, stop, restart } = form.elements;
const csrfToken = form.elements.csrfmiddlewaretoken.value;

let conversationId;
let endUserId;
let running = null;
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

function setRunning(controller) {
  running = controller;
  if ([send, stop, document.body].includes(document.activeElement)) message.focus();
  send.hidden = Boolean(running);
  stop.hidden = !running;
}

async function renderMarkdown(texts) {
  const response = await fetch(form.dataset.markdown, {
    method: "POST",
    headers: { "X-CSRFToken": csrfToken },
    body: new URLSearchParams(texts.map((text) => ["text", text])),
  });
  return (await response.json()).html;
}

// The log follows the answer, unless the reader has scrolled up.
let following = true;
let lastTop = 0;
log.addEventListener("scroll", () => {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  following = atEnd || (following && log.scrollTop >= lastTop);
  lastTop = log.scrollTop;
});
const follower = new ResizeObserver(() => following && log.scrollTo(0, log.scrollHeight));

/** Runs one turn. Says whether it was refused, in which case nothing of it was stored. */
async function run(body, uploads = []) {
  const controller = new AbortController();
  const turn = new Turn(setup, (approvals) => run({ approvals }));
  let refused = true;
  let failed = false;
  // A new turn leaves earlier questions unanswered for good.
  for (const stale of log.querySelectorAll("button")) stale.remove();
  following = true;
  follower.observe(log.appendChild(turn.element));
  setRunning(controller);
  try {
    const request = { ...body, conversationId, endUserId, llmInstanceId: instance.value || undefined };
    if (uploads.length) request.attachments = await Promise.all(uploads.map(attachment));
    for await (const event of chat(form.action, request, csrfToken, controller.signal)) {
      if (event.type === "start") [conversationId, refused] = [event.conversationId, false];
      failed = event.type === "error";
      if (event.type === "approval") history.replaceState(null, "", `?conversation=${conversationId}`);
      turn.take(event);
    }
  } catch (error) {
    if (controller.signal.aborted) turn.say("", "Stopped.");
    else turn.say("t-dropped", `The turn did not finish: ${error.message}.`);
  }
  if (failed && (!refused || body.retry)) turn.offerRetry(() => run({ retry: true }));
  setRunning(null);
  await turn.finish(renderMarkdown);
  return refused && turn.element.isConnected;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [text, uploads] = [message.value, attached];
  if (running || !(text.trim() || uploads.length)) return;
  const names = uploads.map((file) => h("div", { className: "t-muted" }, file.name));
  log.append(h("div", { className: "a-said" }, text, ...names));
  form.dispatchEvent(new Event("sending")); // the preview reads the text before it goes
  message.value = "";
  setAttached([]);
  if ((await run({ message: text }, uploads)) && !message.value) {
    message.value = text;
    setAttached([...uploads, ...attached]);
  }
});

message.addEventListener("keydown", (event) => {
  if (event.key === "Escape") running?.abort();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
// An office program also puts a picture of copied text on the clipboard.
message.addEventListener("paste", ({ clipboardData }) => {
  if (!clipboardData.getData("text")) addFiles(clipboardData.files);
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
  following = true;
  follower.observe(log.appendChild(call.element));
  call.start(form.dataset.voice, { llmInstanceId: instance.value || undefined }, csrfToken);
});

send.disabled = false;
stop.addEventListener("click", () => running?.abort());
restart.addEventListener("click", () => {
  running?.abort();
  call?.end();
  conversationId = endUserId = undefined;
  history.replaceState(null, "", location.pathname);
  follower.disconnect();
  log.replaceChildren();
  message.focus();
});

/** Shows a stored conversation, so that a turn that waits for approval outlives its page. */
async function reopen(id) {
  const response = await fetch(`/api/conversation/${encodeURIComponent(id)}`);
  const stored = await response.json();
  if (!response.ok) return log.append(note("t-dropped", stored.detail));
  [conversationId, endUserId] = [stored.id, stored.endUserId];
  const turns = stored.turns.map(({ messages, reply }, index) => {
    const turn = new Turn(setup, (approvals) => run({ approvals }));
    log.append(h("div", { className: "a-said" }, messages[0].text), turn.element);
    follower.observe(turn.element);
    const waiting = index === stored.turns.length - 1 ? stored.approvals : [];
    for (const event of [...retold(reply), ...waiting]) turn.take(event);
    return turn;
  });
  await Promise.all(turns.map((turn) => turn.finish(renderMarkdown)));
}
const wanted = new URLSearchParams(location.search).get("conversation");
if (wanted) reopen(wanted);
