// Written by `crewmind connect opencode --write`. `crewmind disconnect opencode` removes it.
import { execFile } from "node:child_process";

const program = "PROGRAM";

export const Crewmind = async ({ client, directory }) => {
  const sessions = new Map();
  let last = Promise.resolve("");

  // Hooks run one at a time, in order. Each resolves to its context, and none fails.
  const hook = (name, id, fields) => {
    const run = (resolve) => {
      const child = execFile(program, ["hook", "opencode"], { timeout: 10000 }, (_, output) => resolve(output));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name: name, session_id: id, cwd: directory, ...fields }));
    };
    last = last
      .then(() => new Promise(run))
      .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
      .catch(() => "");
    return last;
  };

  return {
    config: async (config) => {
      config.mcp = { crewmind: { type: "local", command: [program, "relay", "opencode"] }, ...config.mcp };
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!sessions.has(sessionID)) {
        const { data } = await client.session.get({ path: { id: sessionID } });
        if (data?.parentID) return; // A subagent's prompt is not the user's.
        sessions.set(sessionID, { source: "startup", files: [] });
      }
      const session = sessions.get(sessionID);
      const opening = session.source && (await hook("SessionStart", sessionID, { source: session.source }));
      session.source = undefined;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const recalled = await hook("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      const text = [opening, recalled].filter(Boolean).join("\n");
      const id = `${parts.at(-1)?.id}m`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.after": async ({ sessionID, tool, args }, { metadata }) => {
      const patched = tool === "apply_patch" ? (metadata?.files ?? []).map((file) => file.filePath) : [];
      sessions.get(sessionID)?.files.push(...(tool === "edit" || tool === "write" ? [args.filePath] : patched));
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      if (sessions.has(sessionID)) sessions.get(sessionID).isSummarising = true;
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const session = sessions.get(sessionID);
      if (session && !session.isSummarising) session.text = text;
    },
    event: async ({ event: { type, properties } }) => {
      const session = sessions.get(properties?.sessionID);
      if (session && type === "session.compacted") Object.assign(session, { source: "compact", isSummarising: false });
      if (session && type === "session.idle") {
        const { text, files } = session;
        Object.assign(session, { text: undefined, files: [], isSummarising: false });
        if (text) await hook("Stop", properties.sessionID, { text, files });
      }
    },
    dispose: async () => {
      await Promise.all([...sessions.keys()].map((id) => hook("SessionEnd", id)));
    },
  };
};
