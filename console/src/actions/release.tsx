import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { Outcome } from "../ui/Dialog";
import { counted, memories } from "../ui/format";
import { MemoryList } from "../ui/memory";

const Release = graphql(
  `mutation Release($id: ID!, $memory: ID!) { release(retractionId: $id, ids: [$memory]) { status } }`,
);
const Held = graphql(
  `query Held($id: ID!) {
    retraction(id: $id) { quarantinedCount suspectCount quarantined { id } suspects { id } }
  }`,
);
const Freed = graphql(`query Freed($id: ID!) { memory(id: $id) { ...Brief } }`, [Brief]);

const MOST_LISTED = 10;

async function held(id: string) {
  const { retraction } = await send(Held, { id });
  // A retraction is out of a member's sight once it covers nothing that the member can read.
  if (!retraction) return undefined;
  return { ...retraction, ids: new Set([...retraction.quarantined, ...retraction.suspects].map((each) => each.id)) };
}

/** A release cascades. What else it freed is what the retraction held before it, and no longer does. */
export async function release(id: string, memory: string) {
  const before = await held(id);
  const [released] = (await send(Release, { id, memory })).release;
  const after = await held(id);
  const others = [...(before?.ids ?? [])].filter((each) => each !== memory && !after?.ids.has(each));
  const listed = await Promise.all(others.slice(0, MOST_LISTED).map((id) => send(Freed, { id })));
  return {
    stillCovered: released?.status === "QUARANTINED",
    counts: before &&
      after && {
        freed: Math.max(0, before.quarantinedCount - after.quarantinedCount - 1),
        cleared: Math.max(0, before.suspectCount - after.suspectCount),
      },
    listed: listed.flatMap((each) => each.memory ?? []),
  };
}
export type Released = Awaited<ReturnType<typeof release>>;

export function ReleaseOutcome({ of: { stillCovered, counts, listed }, close }: { of: Released; close: () => void }) {
  return (
    <Outcome title="Released" close={close}>
      {stillCovered && <p>Another retraction still holds it in quarantine.</p>}
      {counts && (
        <p>
          {counts.freed + counts.cleared
            ? `It also freed ${memories(counts.freed)} and cleared ${counted(counts.cleared, "suspect")}, in all spaces.`
            : "Nothing else was held only through it."}
        </p>
      )}
      {listed.length > 0 && <MemoryList of={listed} />}
    </Outcome>
  );
}
