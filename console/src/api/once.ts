/** A change may take several requests, and any reply may be lost. Trying again must come to the same. */

import type { TadaDocumentNode } from "gql.tada";
import { print } from "graphql";
import { isInconclusive, send } from "./client";

/** What the changes that have had no answer yet began with. */
const unanswered = new Map<string, unknown>();
let used = new Set<string>();

/** The value that was given under this name on the current change's first try. */
export function asAtFirst<Value>(name: unknown[], value: Value): Value {
  const id = JSON.stringify(name);
  used.add(id);
  if (!unanswered.has(id)) unanswered.set(id, value);
  return unanswered.get(id) as Value;
}

/** One try of a change. Once that is made or refused, the same again is a new change. */
export async function attempt<Result>(change: () => Promise<Result>): Promise<Result> {
  const own = new Set<string>();
  used = own;
  try {
    return await change();
  } catch (error) {
    if (isInconclusive(error)) own.clear();
    throw error;
  } finally {
    for (const id of own) unanswered.delete(id);
  }
}

// Not randomUUID, which a page served over plain HTTP lacks.
export const keyFor = (...write: unknown[]) => asAtFirst(write, crypto.getRandomValues(new Uint32Array(4)).join("-"));

/** Sends a write with an idempotency key, which is the same on every try. */
export const sendOnce = <Result, Variables>(
  document: TadaDocumentNode<Result, Variables>,
  variables: (key: string) => NoInfer<Variables>,
) => send(document, variables(keyFor(print(document), variables(""))));
