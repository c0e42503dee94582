import { Link } from "react-router";
import { Coverage, Covered, RetractAgent, RetractSource } from "../actions/retraction";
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

const RetractionsQuery = graphql(`
  query Retractions($after: String) {
    retractions(after: $after) {
      nodes { id reason createdAt undoneAt retractedCount quarantinedCount agent { name } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);
const RetractionQuery = graphql(
  `query Retraction($id: ID!) {
    retraction(id: $id) {
      ...Covered reason createdAt undoneAt
      agent { name }
      correction { ...Brief }
      origin: retracted(first: 1) { family { ...Relatives } }
    }
  }`,
  [Covered, Brief, Relatives],
);
const Release = graphql(
  `mutation Release($id: ID!, $memory: ID!) { release(retractionId: $id, ids: [$memory]) { id } }`,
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
  const shown = query.data?.retraction;
  const actions = shown && !shown.undoneAt && (viewer.curates || shown.agent.name === viewer.name) && (
    <Ask label="Undo" title="Undo this retraction" run={() => send(Undo, { id })}>
      <p>All that it covers returns to recall, unless another retraction covers it too.</p>
    </Ask>
  );
  const lead = shown && (
    <>
      {shown.agent.name}, <Time at={shown.createdAt} />: {shown.reason ?? NO_REASON}
    </>
  );
  return (
    <Page title="Retraction" lead={lead} actions={actions}>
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
          const none = <Empty>None that this key may read.</Empty>;
          return (
            <>
              <Coverage of={retraction} family={retraction.origin[0]?.family} />
              <div className="columns">
                <Card title="Retracted">
                  {retracted.length ? <MemoryList of={retracted} /> : none}
                  {correction && (
                    <>
                      <h3>Corrected to</h3>
                      <Summary memory={correction} />
                    </>
                  )}
                </Card>
                <Card title="Quarantined">
                  {quarantined.length ? (
                    <MemoryList
                      of={quarantined}
                      aside={(each) =>
                        each.canChange && <Act label="Release" run={() => send(Release, { id, memory: each.id })} />
                      }
                    />
                  ) : (
                    none
                  )}
                </Card>
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
