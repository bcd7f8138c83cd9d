// A stored reply, as the events that built it.

export function* retold(reply) {
  if (!reply) return;
  yield { type: "degraded", degraded: reply.degraded };
  if (reply.reasoning) yield { type: "reasoning", delta: reply.reasoning };
  for (const call of reply.toolCalls) {
    yield { ...call, type: "tool_call" };
    if (call.result !== null) yield { ...call, type: "tool_result", callId: call.id, text: call.result };
  }
  yield* reply.files;
  if (reply.text) yield { type: "text", delta: reply.text };
  yield* reply.citations;
  yield reply.error ? { ...reply.error, type: "error" } : { ...reply, type: "done" };
}
