import type { TadaDocumentNode } from "gql.tada";
import { print } from "graphql";
import { send } from "./client";

/** The idempotency key of each write that has had no answer yet, by the write. */
const unanswered = new Map<string, string>();

// Not randomUUID, which a page served over plain HTTP lacks.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Sends a write with an idempotency key. Until it succeeds, the same write has the same key, and so happens once. */
export async function sendOnce<Result, Variables>(
  document: TadaDocumentNode<Result, Variables>,
  variables: (key: string) => NoInfer<Variables>,
): Promise<Result> {
  const write = JSON.stringify([print(document), variables("")]);
  const key = unanswered.get(write) ?? newKey();
  unanswered.set(write, key);
  const result = await send(document, variables(key));
  unanswered.delete(write);
  return result;
}
