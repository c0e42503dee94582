import { dynamicTool, jsonSchema, type ToolSet } from "ai";
import type { Crewmind } from "../client.js";

export interface ToolsOptions {
  /** Where the model's writes go by default. `private` unless it is given. */
  space?: string;
  /** Also offers `erase_memory`. */
  erasure?: boolean;
}

interface Described {
  name: string;
  description: string;
  inputSchema: object;
  annotations?: { readOnlyHint?: boolean };
}

interface Outcome {
  content: { text: string }[];
  isError?: boolean;
}

/** The server's own tools, as its MCP endpoint describes and runs them, for this client's subject and run. */
export async function memoryTools({ connection }: Crewmind, options: ToolsOptions = {}): Promise<ToolSet> {
  const { space = "private", erasure = false } = options;
  const path = `/mcp?${new URLSearchParams({ space, erasure: String(erasure) })}`;

  const adapted = ({ name, description, inputSchema, annotations }: Described) =>
    dynamicTool({
      description,
      inputSchema: jsonSchema(inputSchema),
      async execute(input) {
        const repeatable = annotations?.readOnlyHint ?? false;
        const outcome = await connection.mcp<Outcome>(path, "tools/call", { name, arguments: input }, repeatable);
        const text = outcome.content.map((part) => part.text).join("\n");
        if (outcome.isError) throw new Error(text); // The SDK shows it to the model, and it says what to do next.
        return text;
      },
    });

  const { tools } = await connection.mcp<{ tools: Described[] }>(path, "tools/list", {}, true);
  return Object.fromEntries(tools.map((tool) => [tool.name, adapted(tool)]));
}
