import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { Coverage, Covered, type Part, ReachPage, ringsOf } from "../actions/coverage";
import { AskWithinReach, QuarantineSuspects } from "../actions/rechecks";
import { type Released, ReleaseOutcome, release } from "../actions/release";
import { RetractAgent, RetractSource } from "../actions/retraction";
import { send } from "../api/client";
import { type Action, Brief, graphql } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { DownloadEvidence } from "../audit/Download";
import { Relatives } from "../graph/drawing";
import { KEEPERS, useViewer } from "../shell/viewer";
import { useAddress } from "../ui/address";
import { Act, Ask } from "../ui/Dialog";
import { memories } from "../ui/format";
import { Live } from "../ui/Live";
import { Badge, Card, Page, Time, WhoMay } from "../ui/layout";
import { MemoryLink, MemoryList, Summary } from "../ui/memory";
import { Empty, Loaded, Notice, Paged } from "../ui/states";
import { AuditPage } from "./Audit";
import { Awaiting, Rechecks } from "./Rechecks";
import { Tasks } from "./Tasks";

const RetractionsQuery = graphql(`
  query Retractions($after: String) {
    retractions(after: $after) {
      nodes { id reason createdAt undoneAt retractedCount quarantinedCount suspectCount agent { name } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);
const RetractionQuery = graphql(
  `query Retraction($id: ID!) {
    changeCursor
    retraction(id: $id) {
      ...Covered ...Awaiting reason createdAt undoneAt heldByOthersCount
      agent { name }
      correction { ...Brief }
      origin: retracted(first: 1) { family { ...Relatives } }
    }
  }`,
  [Covered, Awaiting, Brief, Relatives],
);
const Reached = graphql(
  `query Reached($id: ID!, $part: RetractionPart!, $after: String) {
    retraction(id: $id) { reached(part: $part, first: 200, after: $after) { ...ReachPage } }
  }`,
  [ReachPage],
);
const Replaced = graphql(
  `query Replaced($id: ID!, $after: String) {
    retraction(id: $id) {
      reached(part: REPLACED, after: $after) { nodes { ...Brief versions { ...Brief } } pageInfo { hasNextPage endCursor } }
    }
  }`,
  [Brief],
);
const Undo = graphql(`mutation Undo($id: ID!) { undoRetraction(id: $id) { id } }`);

/** What changes its rings or its rechecks. */
const FOLLOWED: Action[] = [
  "RECHECK_ANSWERED",
  "RECHECK_OVERDUE",
  "MEMORY_QUARANTINED",
  "MEMORY_RELEASED",
  "MEMORY_RETRACTED",
  "MEMORY_REVISED",
  "MEMORY_ERASED",
];
const NO_REASON = "Its reason cannot be shown to this key.";

export function Retractions() {
  const { curates, isAdmin } = useViewer();
  return (
    <AuditPage
      actions={
        <>
          {curates && <RetractSource />}
          {isAdmin && <RetractAgent />}
          {!isAdmin && <WhoMay>A curator may retract a source, and only an admin an agent’s writes.</WhoMay>}
        </>
      }
    >
      <Tasks />
      <div className="card">
        <Paged
          pages={usePages(RetractionsQuery, {}, (result) => result.retractions)}
          empty="Nothing has been retracted."
        >
          {(nodes) => (
            <ul className="list">
              {nodes.map((each) => (
                <li key={each.id}>
                  <div className="summary">
                    <Link className="quote" dir="auto" to={`/audit/retractions/${each.id}`}>
                      {each.reason ?? NO_REASON}
                    </Link>
                    <div className="byline">
                      {each.undoneAt ? (
                        <Badge of="UNDONE" />
                      ) : (
                        <>
                          <Badge of="RETRACTED">{each.retractedCount} retracted</Badge>
                          <Badge of="QUARANTINED">{each.quarantinedCount} quarantined</Badge>
                          {each.suspectCount > 0 && <Badge of="SUSPECT">{each.suspectCount} suspect</Badge>}
                        </>
                      )}
                      <span>by {each.agent.name}</span>
                      <Time at={each.createdAt} />
                    </div>
                  </div>
                </li>
              ))}
            </ul>
          )}
        </Paged>
      </div>
    </AuditPage>
  );
}

export function Retraction() {
  const { id } = useAddress();
  const viewer = useViewer();
  const query = useApi(RetractionQuery, { id });
  const [released, setReleased] = useState<Released>();
  const shown = query.data?.retraction;
  const actions = query.data && shown && (
    <>
      {!shown.undoneAt && <Live cursor={query.data.changeCursor} actions={FOLLOWED} />}
      {viewer.audits && <DownloadEvidence retraction={id} />}
      {!shown.undoneAt && viewer.curates && shown.suspectCount > 0 && (
        <QuarantineSuspects id={id} count={shown.suspectCount} />
      )}
      {!shown.undoneAt &&
        (viewer.curates || (viewer.writes && shown.agent.name === viewer.name) ? (
          <Ask label="Undo" title="Undo this retraction" run={() => send(Undo, { id })}>
            <p>All that it covers returns to recall, unless another retraction covers it too.</p>
            <p>A correction stays, and what it replaced remains an earlier version.</p>
          </Ask>
        ) : (
          <WhoMay>Only its maker, a curator or an admin may undo it.</WhoMay>
        ))}
    </>
  );
  const lead = shown && (
    <>
      {shown.agent.name}, <Time at={shown.createdAt} />: {shown.reason ?? NO_REASON}
    </>
  );
  return (
    <Page title="Retraction" lead={lead} actions={actions}>
      <Tasks />
      {released && <ReleaseOutcome of={released} close={() => setReleased(undefined)} />}
      <Loaded query={query}>
        {({ retraction }) => {
          if (!retraction) return <Empty>There is no such retraction, or this key may not see it.</Empty>;
          const { undoneAt, correction, heldByOthersCount } = retraction;
          const heldByOthers = heldByOthersCount > 0 && (
            <Card title="Still held by another retraction">
              <PartList id={id} part="HELD_BY_OTHERS" />
            </Card>
          );
          if (undoneAt)
            return (
              <Undone id={id} at={undoneAt} held={heldByOthersCount}>
                {heldByOthers}
              </Undone>
            );
          const releaseOne = (memory: string) => release(id, memory).then(setReleased);
          return (
            <>
              <Coverage of={retraction} family={retraction.origin[0]?.family} />
              <Rechecks of={retraction} />
              <div className="columns broad">
                <Card title="Retracted">
                  <PartList id={id} part="RETRACTED" />
                  {correction && (
                    <>
                      <h3>Corrected to</h3>
                      <Summary memory={correction} />
                    </>
                  )}
                </Card>
                {ringsOf(retraction).map(({ part, name, count, fate }) => (
                  <Card key={name} title={name}>
                    {count ? (
                      <PartList id={id} part={part} release={fate === "QUARANTINED" ? releaseOne : undefined} />
                    ) : (
                      <p className="muted">None.</p>
                    )}
                  </Card>
                ))}
                {retraction.withinReachCount > 0 && (viewer.curates || viewer.audits) && (
                  <WithinReach id={id} of={retraction} curates={viewer.curates} />
                )}
                {heldByOthers}
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function WithinReach({ id, of, curates }: { id: string; of: Covered; curates: boolean }) {
  const actions = curates && (
    <>
      <AskWithinReach id={id} count={of.withinReachCount} />
      <QuarantineSuspects id={id} count={of.withinReachCount + of.suspectCount} withinReach />
    </>
  );
  return (
    <Card title="Within reach" actions={actions}>
      <p className="muted small">The receipts allow that these rest on it. Each is asked about before a promotion.</p>
      <PartList id={id} part="WITHIN_REACH" />
    </Card>
  );
}

function Undone({ id, at, held, children }: { id: string; at: string; held: number; children: ReactNode }) {
  const pages = usePages(Replaced, { id }, (result) => result.retraction?.reached);
  const stays = [
    held > 0 && `Another retraction still holds ${memories(held)} of it.`,
    pages.nodes.length > 0 && "What was corrected is not back in force: the correction stays.",
  ].filter(Boolean);
  return (
    <Loaded query={pages.query}>
      {() => (
        <>
          <Notice tone={stays.length ? "QUARANTINED" : "GOOD"}>
            <p>
              It was undone on <Time at={at} exact />, and covers nothing now.{" "}
              {stays.length ? `${stays.join(" ")} The rest is free again.` : "All that it covered is free again."}
            </p>
          </Notice>
          {pages.nodes.length > 0 && (
            <Card title="Corrections that stay">
              <Paged pages={pages} empty="None.">
                {(nodes) => (
                  <ul className="list">
                    {nodes.map((old) => (
                      <li key={old.id}>
                        <div className="summary">
                          <Summary memory={old.versions.at(-1) ?? old} />
                          <span className="muted small">
                            In place of <MemoryLink memory={old} length={100} />
                          </span>
                        </div>
                      </li>
                    ))}
                  </ul>
                )}
              </Paged>
              <p className="muted small">To bring the earlier words back, open the correction and revise it.</p>
            </Card>
          )}
          {children}
        </>
      )}
    </Loaded>
  );
}

function PartList({ id, part, release }: { id: string; part: Part; release?: (memory: string) => Promise<unknown> }) {
  return (
    <Paged
      pages={usePages(Reached, { id, part }, (result) => result.retraction?.reached)}
      empty="None that this key may read."
    >
      {(nodes) => (
        <>
          <MemoryList
            of={nodes}
            aside={(each) => release && each.canChange && <Act label="Release" run={() => release(each.id)} />}
          />
          {release && nodes.some((each) => !each.canChange) && <WhoMay>{KEEPERS} may release it.</WhoMay>}
        </>
      )}
    </Paged>
  );
}
