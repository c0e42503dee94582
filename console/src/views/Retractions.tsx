import { useState } from "react";
import { Link } from "react-router";
import { Coverage, Covered, type Part, ReachPage, ringsOf } from "../actions/coverage";
import { QuarantineSuspects } from "../actions/rechecks";
import { type Released, ReleaseOutcome, release } from "../actions/release";
import { RetractAgent, RetractSource } from "../actions/retraction";
import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { Relatives } from "../graph/drawing";
import { useViewer } from "../shell/viewer";
import { useAddress } from "../ui/address";
import { Act, Ask } from "../ui/Dialog";
import { memories } from "../ui/format";
import { Badge, Card, Page, Time } from "../ui/layout";
import { MemoryList, Summary } from "../ui/memory";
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
const Undo = graphql(`mutation Undo($id: ID!) { undoRetraction(id: $id) { id } }`);

const NO_REASON = "Its reason cannot be shown to this key.";

export function Retractions() {
  const { curates, isAdmin } = useViewer();
  return (
    <AuditPage
      actions={
        <>
          {curates && <RetractSource />}
          {isAdmin && <RetractAgent />}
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
  const actions = shown && !shown.undoneAt && (viewer.curates || shown.agent.name === viewer.name) && (
    <>
      {viewer.curates && shown.suspectCount > 0 && <QuarantineSuspects id={id} count={shown.suspectCount} />}
      <Ask label="Undo" title="Undo this retraction" run={() => send(Undo, { id })}>
        <p>All that it covers returns to recall, unless another retraction covers it too.</p>
      </Ask>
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
              <>
                <Notice tone={heldByOthers ? "QUARANTINED" : "GOOD"}>
                  <p>
                    It was undone on <Time at={undoneAt} exact />, and covers nothing now.{" "}
                    {heldByOthers
                      ? `Another retraction still holds ${memories(heldByOthersCount)} of it. The rest is free again.`
                      : "All that it covered is free again."}
                  </p>
                </Notice>
                {heldByOthers}
              </>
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
                {heldByOthers}
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function PartList({ id, part, release }: { id: string; part: Part; release?: (memory: string) => Promise<unknown> }) {
  return (
    <Paged
      pages={usePages(Reached, { id, part }, (result) => result.retraction?.reached)}
      empty="None that this key may read."
    >
      {(nodes) => (
        <MemoryList
          of={nodes}
          aside={(each) => release && each.canChange && <Act label="Release" run={() => release(each.id)} />}
        />
      )}
    </Paged>
  );
}
