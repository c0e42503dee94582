import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { asAtFirst, sendOnce } from "../api/once";
import { Outcome } from "../ui/Dialog";
import { counted, memories } from "../ui/format";
import { MemoryList } from "../ui/memory";

const Release = graphql(
  `mutation Release($id: ID!, $memory: ID!, $key: String!) { release(retractionId: $id, ids: [$memory], idempotencyKey: $key) { status } }`,
);
const Held = graphql(
  `query Held($id: ID!) {
    retraction(id: $id) { quarantinedCount heldByOthersCount suspectCount quarantined { id } suspects { id } }
  }`,
);
const Freed = graphql(`query Freed($id: ID!) { memory(id: $id) { ...Brief } }`, [Brief]);

const MOST_LISTED = 10;

async function held(id: string) {
  const { retraction } = await send(Held, { id });
  if (!retraction) return undefined;
  return { ...retraction, ids: new Set([...retraction.quarantined, ...retraction.suspects].map((each) => each.id)) };
}

/** A release cascades. What else it freed is what the retraction held before it, and no longer does. */
export async function release(id: string, memory: string) {
  const before = asAtFirst(["held", id, memory], await held(id));
  const [released] = (await sendOnce(Release, (key) => ({ id, memory, key }))).release;
  const after = await held(id);
  const others = [...(before?.ids ?? [])].filter((each) => each !== memory && !after?.ids.has(each));
  const listed = await Promise.all(others.slice(0, MOST_LISTED).map((id) => send(Freed, { id })));
  const isLive = released?.status !== "QUARANTINED" && released?.status !== "RETRACTED";
  return {
    isLive,
    counts: before && after && countsOf(before, after, isLive),
    listed: listed.flatMap((each) => each.memory ?? []),
  };
}
export type Released = Awaited<ReturnType<typeof release>>;

type Counts = NonNullable<Awaited<ReturnType<typeof held>>>;

/** Of the memories besides the released one. */
function countsOf(before: Counts, after: Counts, isLive: boolean) {
  const letGo = before.quarantinedCount - after.quarantinedCount - 1;
  const stillHeld = Math.max(0, after.heldByOthersCount - before.heldByOthersCount - (isLive ? 0 : 1));
  return {
    stillHeld,
    freed: Math.max(0, letGo - stillHeld),
    cleared: Math.max(0, before.suspectCount - after.suspectCount),
  };
}

export function ReleaseOutcome({ of: { isLive, counts, listed }, close }: { of: Released; close: () => void }) {
  return (
    <Outcome title={isLive ? "Released" : "Released, but still held"} close={close}>
      <p>{isLive ? "No retraction holds it now." : "It is not live: another retraction still holds it."}</p>
      {counts && counts.freed + counts.cleared > 0 && (
        <p>
          It also freed {memories(counts.freed)} and cleared {counted(counts.cleared, "suspect")}, in all spaces.
        </p>
      )}
      {counts && counts.stillHeld > 0 && (
        <p>Another retraction still holds {memories(counts.stillHeld)} made from it.</p>
      )}
      {counts && counts.freed + counts.cleared + counts.stillHeld === 0 && (
        <p>Nothing else was held only through it.</p>
      )}
      {listed.length > 0 && <MemoryList of={listed} />}
    </Outcome>
  );
}
