import type { LanguageModelMiddleware } from "ai";
import type { Crewmind } from "../client.js";
import { isUnavailable } from "../errors.js";
import type { TurnInput } from "../generated.js";

export interface MiddlewareOptions {
  /** Where the turns go. `private` unless it is given. */
  space?: string;
  /** The most that memory may add to a prompt. 2,000 by default. */
  maxTokens?: number;
  /** Told when the server is unavailable or a turn is not stored. By default it warns. If it throws, the call fails. */
  onError?: (error: unknown) => void;
}

type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type Prompt = Params["prompt"];

const QUERY_CHARACTERS = 50_000;

/** Puts a context in each prompt, and observes what the user and the model say. A client's run is the session. */
export function memoryMiddleware(client: Crewmind, options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const { space, maxTokens, onError = (error) => console.warn("Crewmind:", error) } = options;

  // It is asked for each time, since a session that is erased is removed.
  async function session() {
    const externalId = client.connection.scope.run;
    return externalId && (await client.startSession({ space, externalId })).id;
  }

  async function recalled(prompt: Prompt): Promise<string> {
    const asked = prompt.filter((message) => message.role === "user").map((message) => textOf(message.content));
    const query = asked.findLast(Boolean)?.slice(-QUERY_CHARACTERS).toWellFormed();
    if (!query) return "";
    try {
      const sessionId = asked.length === 1 ? await session() : null; // Otherwise the app sends the history itself.
      const { text, memories, withdrawn, rechecks } = await client.context(query, { sessionId, maxTokens });
      return memories.length + withdrawn.length + rechecks.length ? text : "";
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      onError(error);
      return "";
    }
  }

  /** The model has answered by now, and no fault of memory should cost the user that answer. */
  async function observe(turns: TurnInput[]) {
    const said = turns.filter((turn) => turn.content);
    try {
      if (said.length) await client.observe(said, { space, sessionId: await session() });
    } catch (error) {
      onError(error);
    }
  }

  return {
    async transformParams({ params }) {
      const content = await recalled(params.prompt);
      if (!content) return params;
      // Some providers take system messages only at the start.
      const start = params.prompt.findIndex((message) => message.role !== "system");
      return { ...params, prompt: params.prompt.toSpliced(start, 0, { role: "system", content }) };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await observe([...newTurns(params.prompt), reply(params, textOf(result.content))]);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      const heard = observe(newTurns(params.prompt)); // At once, since the reader may stop the stream.
      heard.catch(() => "What onError throws is raised at the stream's end.");
      let text = "";
      let hasFailed = false;
      const stream = result.stream.pipeThrough<typeof result.stream extends ReadableStream<infer Part> ? Part : never>(
        new TransformStream({
          transform(part, controller) {
            if (part.type === "text-delta") text += part.delta;
            if (part.type === "text-end") text += "\n";
            hasFailed ||= part.type === "error";
            controller.enqueue(part);
          },
          async flush() {
            await heard;
            if (!hasFailed) await observe([reply(params, storable(text))]);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** What the user has said since the model last spoke. A later step of a tool loop has none. */
function newTurns(prompt: Prompt): TurnInput[] {
  const answered = prompt.findLastIndex(({ role }) => role === "assistant" || role === "tool");
  return prompt
    .slice(answered + 1)
    .filter((message) => message.role === "user")
    .map((message) => ({ speaker: "user", role: "USER", content: textOf(message.content) }));
}

/** Structured output is for the program, and was said to nobody. */
function reply(params: Params, text: string): TurnInput {
  return { speaker: "assistant", role: "ASSISTANT", content: params.responseFormat?.type === "json" ? "" : text };
}

function textOf(parts: readonly { type: string; text?: string }[]): string {
  return storable(parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n"));
}

const storable = (text: string) => text.replaceAll("\0", "").toWellFormed().trim();
