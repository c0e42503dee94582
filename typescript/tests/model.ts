/** A scripted model, which answers from what its prompt holds. */

import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Prompt = MockLanguageModelV4["doGenerateCalls"][number]["prompt"];

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
const finish = (unified: "stop" | "tool-calls") => ({ usage, finishReason: { unified, raw: undefined } });

export const instructions = (prompt: Prompt = []) =>
  prompt.flatMap((each) => (each.role === "system" ? [each.content] : []));

function lastAsked(prompt: Prompt): string {
  const last = prompt.at(-1);
  return last?.role === "user" && last.content[0]?.type === "text" ? last.content[0].text : "";
}

function answer(prompt: Prompt): string {
  if (lastAsked(prompt) !== "What is my diet?") return "Noted.";
  return instructions(prompt).join().includes("I am vegetarian") ? "You are vegetarian." : "I do not know.";
}

export const scripted = () =>
  new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const note = /^Note that ?(.*)/.exec(lastAsked(prompt));
      if (!note) return { content: [{ type: "text", text: answer(prompt) }], ...finish("stop"), warnings: [] };
      const call = { toolCallId: "1", toolName: "add_memory", input: JSON.stringify({ content: note[1] }) };
      return { content: [{ type: "tool-call", ...call }], ...finish("tool-calls"), warnings: [] };
    },
    async doStream({ prompt }) {
      const words = answer(prompt).split(/(?= )/);
      return {
        stream: simulateReadableStream({
          chunks: [
            { type: "text-start", id: "1" },
            ...words.map((delta) => ({ type: "text-delta" as const, id: "1", delta })),
            { type: "text-end", id: "1" },
            { type: "finish", ...finish("stop") },
          ],
        }),
      };
    },
  });

export const myModel = scripted();
