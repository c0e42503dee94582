import { ApiError, send } from "../api/client";
import { graphql } from "../api/graphql";
import { asAtFirst, sendOnce } from "../api/once";

const Old = graphql(`query Old($id: ID!) { memory(id: $id) { canChange kind subject category space { name type } } }`);
const Note = graphql(`mutation Note($memory: MemoryInput!) { remember(memories: [$memory]) { id } }`);
const Propose = graphql(`
  mutation Propose($id: ID!, $space: String!, $kind: Kind!, $replaces: ID) {
    promote(id: $id, space: $space, kind: $kind, replaces: $replaces, publish: [CATEGORY]) { id }
  }
`);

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
  // Once the old memory is withdrawn, the direct way would be refused for another reason.
  const progress = asAtFirst(["correction", id, content], { isRefused: false });
  try {
    if (!progress.isRefused) return await directly();
  } catch (refusal) {
    if (!(content && refusal instanceof ApiError && refusal.code === "FORBIDDEN")) throw refusal;
    const { memory } = await send(Old, { id });
    if (!memory?.canChange || memory.space.type === "PRIVATE") throw refusal;
    progress.isRefused = true;
  }
  await withdraw?.();
  const { memory: old } = await send(Old, { id });
  if (!(old && content)) throw new Error("The memory is gone.");
  const memory = { content, subject: old.subject, category: old.category, usedNone: withdraw ? true : undefined };
  const [note] = (await sendOnce(Note, (idempotencyKey) => ({ memory: { ...memory, idempotencyKey } }))).remember;
  const kind = old.kind === "PROCEDURAL" ? old.kind : "SEMANTIC";
  const proposal = { id: note?.id ?? "", space: old.space.name, replaces: withdraw ? null : id };
  return `/review/${(await send(Propose, { ...proposal, kind })).promote.id}`;
}
