// The chat endpoint, as a sequence of events.

export const post = (url, body, csrfToken, signal) =>
  fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken },
    body: JSON.stringify(body),
    signal,
  });

export const problem = (response) =>
  response.json().catch(() => ({ detail: `The server answered with HTTP ${response.status}.` }));

/** A refusal before the stream starts is yielded as an `error` event, like one within it. */
export async function* chat(url, body, csrfToken, signal) {
  const response = await post(url, { ...body, stream: true }, csrfToken, signal);
  if (!response.ok) {
    yield { ...(await problem(response)), type: "error" };
    return;
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (pending + read.value).split("\n");
    pending = lines.pop();
    for (const line of lines) {
      if (!line.startsWith("data:")) continue;
      const event = JSON.parse(line.slice(5));
      yield event;
      if (event.type === "done" || event.type === "error") return;
    }
  }
  throw new Error("the answer broke off");
}

export function attachment(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} could not be read`));
    reader.onload = () => {
      const data = reader.result.split("base64,")[1] ?? "";
      resolve({ name: file.name, mediaType: file.type, data });
    };
    reader.readAsDataURL(file);
  });
}
