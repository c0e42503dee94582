import { ApiError, send } from "../api/client";
import { graphql } from "../api/graphql";
import { sendOnce } from "../api/once";

const Old = graphql(`query Old($id: ID!) { memory(id: $id) { canChange kind subject category space { name type } } }`);
const Note = graphql(`mutation Note($memory: MemoryInput!) { remember(memories: [$memory]) { id } }`);
const Propose = graphql(`
  mutation Propose($id: ID!, $space: String!, $kind: Kind!, $replaces: ID) {
    promote(id: $id, space: $space, kind: $kind, replaces: $replaces, publish: [CATEGORY]) { id }
  }
`);

/** The note behind each proposal that has had no answer yet, so that trying again makes no second one. */
const notes = new Map<string, string>();

interface Correction<Address> {
  /** The memory to correct. */
  id: string;
  content: string | undefined;
  /** Makes the change with its new text, and returns the address to open next, if any. */
  directly: () => Promise<Address>;
  /** Makes the rest of the change without it, where that takes the old memory out of force. */
  withdraw?: () => Promise<unknown>;
}

/** A new text that the space's policy refuses becomes a proposal. Returns the address of what came of it. */
export async function correctOrPropose<Address extends string | undefined>({
  id,
  content,
  directly,
  withdraw,
}: Correction<Address>) {
  try {
    return await directly();
  } catch (refusal) {
    if (!(content && refusal instanceof ApiError && refusal.code === "FORBIDDEN")) throw refusal;
    const { memory: old } = await send(Old, { id });
    if (!old?.canChange || old.space.type === "PRIVATE") throw refusal;

    await withdraw?.();
    const correction = JSON.stringify([id, content]);
    const memory = { content, subject: old.subject, category: old.category, usedNone: withdraw ? true : undefined };
    const write = () => sendOnce(Note, (idempotencyKey) => ({ memory: { ...memory, idempotencyKey } }));
    const note = notes.get(correction) ?? (await write()).remember[0]?.id ?? "";
    notes.set(correction, note);
    const kind = old.kind === "PROCEDURAL" ? old.kind : "SEMANTIC";
    const { promote } = await send(Propose, { id: note, space: old.space.name, kind, replaces: withdraw ? null : id });
    notes.delete(correction);
    return `/review/${promote.id}`;
  }
}
