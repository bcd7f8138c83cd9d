// A chat request as a command for a POSIX shell.

import { button, code, copy, h } from "./dom.js";

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The shell fills in the token, so the command holds no secret. */
const command = (url, body) =>
  [
    `curl ${quote(url)}`,
    '-H "Authorization: Bearer $TOKEN"',
    "-H 'Content-Type: application/json'",
    `--data-raw ${quote(JSON.stringify(body))}`,
  ].join(" \\\n  ");

/** It also shows the command, since a page without HTTPS may have no clipboard. */
export function curlButton(url, body, hadFiles) {
  const text = command(url, body);
  const status = h("p", { className: "a-meta", role: "status" });
  const shown = h("div", { className: "a-curl" }, code(text), status);
  const show = async ({ currentTarget }) => {
    currentTarget.parentElement.after(shown);
    const copied = await copy(text);
    status.textContent = [
      copied ? "Copied." : "Select it to copy it.",
      "Set TOKEN to one of your API tokens.",
      hadFiles ? "The files are left out: send them to /api/file, and list their ids as attachments." : "",
    ].join(" ");
  };
  return button("Copy as curl", show, { className: "t-link" });
}
