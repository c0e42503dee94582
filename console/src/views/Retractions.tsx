import { useState } from "react";
import { Link } from "react-router";
import { QuarantineSuspects } from "../actions/rechecks";
import { type Released, ReleaseOutcome, release } from "../actions/release";
import { Coverage, Covered, RetractAgent, RetractSource, ringsOf } from "../actions/retraction";
import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { Relatives } from "../graph/drawing";
import { useViewer } from "../shell/viewer";
import { useAddress } from "../ui/address";
import { Act, Ask } from "../ui/Dialog";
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
      ...Covered ...Awaiting reason createdAt undoneAt
      agent { name }
      correction { ...Brief }
      origin: retracted(first: 1) { family { ...Relatives } }
    }
  }`,
  [Covered, Awaiting, Brief, Relatives],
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
          if (retraction.undoneAt)
            return (
              <Notice tone="GOOD">
                <p>
                  It was undone on <Time at={retraction.undoneAt} exact />, and covers nothing now.
                </p>
              </Notice>
            );
          const { retracted, quarantined, correction } = retraction;
          const releasable = new Set(quarantined.filter((each) => each.canChange).map((each) => each.id));
          const none = <Empty>None that this key may read.</Empty>;
          return (
            <>
              <Coverage of={retraction} family={retraction.origin[0]?.family} />
              <Rechecks of={retraction} />
              <div className="columns broad">
                <Card title="Retracted">
                  {retracted.length ? <MemoryList of={retracted} /> : none}
                  {correction && (
                    <>
                      <h3>Corrected to</h3>
                      <Summary memory={correction} />
                    </>
                  )}
                </Card>
                {ringsOf(retraction).map(({ name, count, shown }) => (
                  <Card key={name} title={name}>
                    {shown.length ? (
                      <MemoryList
                        of={shown}
                        aside={(each) =>
                          releasable.has(each.id) && (
                            <Act label="Release" run={() => release(id, each.id).then(setReleased)} />
                          )
                        }
                      />
                    ) : count ? (
                      none
                    ) : (
                      <p className="muted">None.</p>
                    )}
                  </Card>
                ))}
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
