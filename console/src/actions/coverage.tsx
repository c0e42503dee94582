/** What a retraction covers, or would. */

import { type ReactNode, useState } from "react";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import type { Relatives } from "../graph/drawing";
import { Linked, Reach } from "../graph/Reach";
import { memories, names } from "../ui/format";
import { Card } from "../ui/layout";
import { Notice } from "../ui/states";

export const Covered = graphql(
  `fragment Covered on Retraction {
    id retractedCount quarantinedCount restatedCount suspectCount withinReachCount exposureComplete
    exposedAgents { name }
    retracted { ...Linked }
    quarantined { ...Linked }
    suspects(first: 200) { ...Linked }
  }`,
  [Linked],
);
export type Covered = ResultOf<typeof Covered>;

export const ReachPage = graphql(
  `fragment ReachPage on ReachPage { nodes { ...Brief canChange } pageInfo { hasNextPage endCursor } }`,
  [Brief],
);
export type Part = ReturnType<typeof graphql.scalar<"RetractionPart">>;

/** The three rings, each with its count in all spaces. */
export const ringsOf = (of: Covered) =>
  [
    {
      part: "DECLARED",
      name: "Declared or failed",
      meaning: "Quarantined: it derives from this, or failed a recheck.",
      fate: "QUARANTINED",
      count: of.quarantinedCount - of.restatedCount,
    },
    {
      part: "RESTATED",
      name: "Restated",
      meaning: "Quarantined: someone who knew the claim said it again.",
      fate: "QUARANTINED",
      count: of.restatedCount,
    },
    {
      part: "SUSPECT",
      name: "Exposed",
      meaning: "Suspect: likeliest to rest on it, and not rechecked yet.",
      fate: "SUSPECT",
      count: of.suspectCount,
    },
  ] as const;

export function Coverage({ of, family, planned }: { of: Covered; family?: Relatives; planned?: boolean }) {
  const { retracted, quarantined, suspects, exposedAgents } = of;
  const reached = of.retractedCount + of.quarantinedCount + of.suspectCount;
  const undrawn = reached - retracted.length - quarantined.length - suspects.length;
  return (
    <>
      <Notice>
        <p>
          <strong>
            {planned ? "This would retract" : "It retracts"} {memories(of.retractedCount)} and{" "}
            {planned ? "quarantine" : "quarantines"} {of.quarantinedCount.toLocaleString("en")}.
          </strong>{" "}
          {of.suspectCount > 0 && `It ${planned ? "would make" : "makes"} ${memories(of.suspectCount)} suspect. `}
          {of.withinReachCount > 0 && `Within its reach, and not marked: ${memories(of.withinReachCount)}. `}
          {exposedAgents.length ? `Already given to ${names(exposedAgents)}.` : "No agent was given any of them."}
          {!of.exposureComplete && " Some readers may be missing."}
          {undrawn > 0 && ` The graph leaves out ${memories(undrawn)}. The lists have all that this key may read.`}
        </p>
      </Notice>
      <div className="tiles">
        {ringsOf(of).map(({ name, count, fate, meaning }) => (
          <div key={name} className="card tile" data-tone={count ? fate : undefined}>
            <span>{name}</span>
            <strong>{count.toLocaleString("en")}</strong>
            <span className="muted small">{meaning}</span>
          </div>
        ))}
      </div>
      <Reach retracted={retracted} quarantined={quarantined} suspects={suspects} family={family} />
    </>
  );
}

/** A dry run's lists, one at a time and only on request, since each page makes the dry run again. */
export function PlannedLists({ of, list }: { of: Covered; list: (part: Part) => ReactNode }) {
  const [chosen, choose] = useState<Part>();
  const parts = [{ part: "RETRACTED", name: "Taken back", count: of.retractedCount } as const, ...ringsOf(of)];
  const shown = parts.find(({ part }) => part === chosen);
  return (
    <>
      <div className="row">
        <span className="muted">List</span>
        {parts
          .filter(({ count }) => count > 0)
          .map(({ part, name }) => (
            <button key={part} type="button" aria-pressed={part === chosen} onClick={() => choose(part)}>
              {name}
            </button>
          ))}
      </div>
      {shown && <Card title={shown.name}>{list(shown.part)}</Card>}
    </>
  );
}
