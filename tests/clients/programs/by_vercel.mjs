// The default openai() takes its address and key from OPENAI_BASE_URL and OPENAI_API_KEY.
import { openai } from "@ai-sdk/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

for (const model of process.argv.slice(2)) {
  for (const [way, generate] of Object.entries({ generateText, streamText })) {
    const messages = [], reports = [], ran = [];
    const get_weather = tool({
      description: "The weather in a city.",
      inputSchema: z.object({ city: z.string() }),
      execute: ({ city }) => {
        ran.push(city);
        return `${city} has ${city.length} degrees`;
      },
    });
    for (const content of ["What is the weather in Lima?", "And in Quito?"]) {
      messages.push({ role: "user", content });
      const result = await generate({
        model: openai(model),
        messages,
        tools: { get_weather },
        output: Output.object({ schema: z.object({ city: z.string(), degrees: z.number() }) }),
        stopWhen: stepCountIs(5),
        maxRetries: 0,
      });
      reports.push(await result.output);
      messages.push(...(await result.responseMessages));
    }
    console.log(JSON.stringify({ model, way, reports, ran }));
  }
}
