import { Link } from "react-router";
import { DismissConflict } from "../actions/writing";
import { send } from "../api/client";
import { type Action, Brief, graphql, type ResultOf } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { sendOnce } from "../api/once";
import { KEEPERS, useViewer } from "../shell/viewer";
import { useAddress } from "../ui/address";
import { Ask } from "../ui/Dialog";
import { counted, memories, percent, shortened } from "../ui/format";
import { Field } from "../ui/forms";
import { Live } from "../ui/Live";
import { Badge, Card, Facts, Page, Tabs, Time, WhoMay } from "../ui/layout";
import { MemoryLink, MemoryList, Sources, Summary } from "../ui/memory";
import { Empty, Loaded, Notice, Paged } from "../ui/states";

export const Proposal = graphql(`
  fragment Proposal on Promotion {
    id status suspect content createdAt independentSources
    memory { id content suspect }
    proposer { name }
    space { name }
  }
`);
const Queue = graphql(
  `query Queue($statuses: [PromotionStatus!], $after: String) {
    changeCursor
    promotions(statuses: $statuses, after: $after) { nodes { ...Proposal } pageInfo { hasNextPage endCursor } }
  }`,
  [Proposal],
);
const PromotionQuery = graphql(
  `query Promotion($id: ID!) {
    changeCursor
    promotion(id: $id) {
      ...Proposal reasons kind subject note decidedAt
      decidedBy { name }
      memory { conflicts { ...Brief } }
      original { id content suspect }
      replaces { id content suspect }
      space { policy { minIndependentSources } }
      witnesses { author { name trust } createdAt content sources suspect }
    }
  }`,
  [Proposal, Brief],
);
// Apart from the rest, since it waits for a model.
const Objections = graphql(
  `query Objections($id: ID!) { promotion(id: $id) { conflictsChecked conflicts { ...Brief } } }`,
  [Brief],
);
const IsSuspect = graphql(`query IsSuspect($id: ID!) { promotion(id: $id) { suspect } }`);
const OpenConflicts = graphql(
  `query OpenConflicts($first: Int!) {
    conflicts(first: $first) { probability newer { ...Brief canChange } older { ...Brief canChange } }
    memories(first: 0) { uncheckedCount }
  }`,
  [Brief],
);
const Approve = graphql(
  `mutation Approve($id: ID!, $note: String, $key: String!) { approvePromotion(id: $id, note: $note, idempotencyKey: $key) { id } }`,
);
const Reject = graphql(
  `mutation Reject($id: ID!, $note: String, $key: String!) { rejectPromotion(id: $id, note: $note, idempotencyKey: $key) { id } }`,
);

const SECTIONS = { Pending: "/review", Decided: "/review/decided", Conflicts: "/review/conflicts" };
const LEAD = "What agents propose for common spaces, and what is contested.";
/** What adds or decides a promotion, or changes its sources. */
const FOLLOWED: Action[] = [
  "PROMOTION_PENDING",
  "PROMOTION_ACCEPTED",
  "PROMOTION_REJECTED",
  "MEMORY_RETRACTED",
  "MEMORY_QUARANTINED",
  "MEMORY_RELEASED",
  "MEMORY_ERASED",
  "RECHECK_ANSWERED",
];
const MOST_CONFLICTS = 200;

const claimOf = (proposal: ResultOf<typeof Proposal>) =>
  proposal.content ?? proposal.memory?.content ?? "Its text cannot be shown.";

export function ProposalList({ of }: { of: ResultOf<typeof Proposal>[] }) {
  return (
    <ul className="list">
      {of.map((each) => (
        <li key={each.id}>
          <div className="summary">
            <Link className="quote" dir="auto" to={`/review/${each.id}`}>
              {shortened(claimOf(each), 280)}
            </Link>
            <div className="byline">
              <Badge of={each.status} />
              {(each.memory?.suspect ?? each.suspect) && <Badge of="SUSPECT" />}
              <span>
                {each.proposer.name} for {each.space.name}
              </span>
              <span>{counted(each.independentSources, "independent source")}</span>
              <Time at={each.createdAt} />
            </div>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Review({ decided }: { decided?: boolean }) {
  const pages = usePages(
    Queue,
    { statuses: decided ? ["ACCEPTED", "REJECTED"] : ["PENDING"] },
    (result) => result.promotions,
  );
  const live = pages.first && <Live cursor={pages.first.changeCursor} actions={FOLLOWED} />;
  return (
    <Page title="Review" lead={LEAD} actions={live}>
      <Tabs links={SECTIONS} />
      <div className="card">
        <Paged pages={pages} empty={decided ? "No promotion has been decided." : "Nothing waits for review."}>
          {(nodes) => <ProposalList of={nodes} />}
        </Paged>
      </div>
    </Page>
  );
}

const notChecked = (count: number) => `Not checked yet: ${memories(count)}.`;

export function NoConflicts({ unchecked }: { unchecked: number }) {
  return (
    <Empty>
      {unchecked ? `None has been found so far. ${notChecked(unchecked)}` : "No memories contradict each other."}
    </Empty>
  );
}

export function Conflicts() {
  const query = useApi(OpenConflicts, { first: MOST_CONFLICTS });
  const unchecked = query.data?.memories.uncheckedCount ?? 0;
  return (
    <Page title="Review" lead={LEAD}>
      <Tabs links={SECTIONS} />
      <div className="card">
        <Loaded query={query}>
          {({ conflicts }) =>
            conflicts.length ? (
              <>
                <ul className="list">
                  {conflicts.map(({ newer, older, probability }) => (
                    <li key={newer.id + older.id}>
                      <div className="pair">
                        <Summary memory={newer} />
                        <Summary memory={older} />
                      </div>
                      <span className="figure small">{percent(probability)} likely</span>
                      {newer.canChange ? (
                        <DismissConflict id={newer.id} other={older.id} />
                      ) : (
                        older.canChange && <DismissConflict id={older.id} other={newer.id} />
                      )}
                    </li>
                  ))}
                </ul>
                <p className="muted small">
                  To settle a conflict, open the memory that is wrong and revise or retract it. {KEEPERS} may do that,
                  or let both stand.
                  {conflicts.length === MOST_CONFLICTS && ` Only the latest ${MOST_CONFLICTS} are listed.`}
                  {unchecked > 0 && ` ${notChecked(unchecked)}`}
                </p>
              </>
            ) : (
              <NoConflicts unchecked={unchecked} />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

export function Promotion() {
  const { id } = useAddress();
  const viewer = useViewer();
  const query = useApi(PromotionQuery, { id });
  const shown = query.data?.promotion;
  const decides = viewer.curates && shown?.status === "PENDING" && shown.proposer.name !== viewer.name;
  const note = <Field label="A word to the proposer (optional)" name="note" />;
  // Asked afresh, since no change is announced to a curator who cannot read the memory.
  const caution = async () =>
    (await send(IsSuspect, { id })).promotion?.suspect && (
      <Notice tone="SUSPECT">
        <p>
          <strong>Its memory is suspect,</strong> so it does not enter until a recheck has cleared that. Press “Approve”
          again to go ahead.
        </p>
      </Notice>
    );
  const actions = decides && (
    <>
      <Ask
        label="Reject"
        title="Reject it for good"
        look="danger"
        run={(form) => sendOnce(Reject, (key) => ({ id, key, note: form.optional("note") }))}
      >
        {note}
      </Ask>
      <Ask
        label="Approve"
        title={`Let it into ${shown.space.name}`}
        look="primary"
        run={(form) => sendOnce(Approve, (key) => ({ id, key, note: form.optional("note") }))}
        caution={caution}
      >
        {note}
      </Ask>
    </>
  );
  return (
    <Page
      title="Promotion"
      lead={shown && `${shown.proposer.name} proposes this for ${shown.space.name}.`}
      actions={
        <>
          {query.data && shown?.status === "PENDING" && <Live cursor={query.data.changeCursor} actions={FOLLOWED} />}
          {actions ||
            (shown?.status === "PENDING" && <WhoMay>Only a curator who did not propose it may decide.</WhoMay>)}
        </>
      }
    >
      <Loaded query={query}>
        {({ promotion }) =>
          promotion ? (
            <>
              {promotion.reasons.map((reason) => (
                <Notice key={reason} tone={promotion.status}>
                  <p>{reason}</p>
                </Notice>
              ))}
              <div className="columns">
                <Card
                  title="Claim"
                  actions={
                    <>
                      {promotion.suspect && <Badge of="SUSPECT" />}
                      <Badge of={promotion.status} />
                    </>
                  }
                >
                  <p className="text large" dir="auto">
                    {claimOf(promotion)}
                  </p>
                  <Facts
                    of={{
                      Kind: <Badge of={promotion.kind} />,
                      Subject: promotion.subject,
                      Sources: `${promotion.independentSources} independent, ${promotion.space.policy?.minIndependentSources ?? 1} needed`,
                      Proposed: <Time at={promotion.createdAt} />,
                      Original: promotion.original && (
                        <span className="row">
                          <Link to={`/memories/${promotion.original.id}`}>Open the original</Link>
                          {promotion.original.suspect && <Badge of="SUSPECT" />}
                        </span>
                      ),
                      Replaces: promotion.replaces && <MemoryLink memory={promotion.replaces} />,
                      Decided: promotion.decidedAt && (
                        <>
                          <Time at={promotion.decidedAt} /> by {promotion.decidedBy?.name ?? "the policy"}
                        </>
                      ),
                      Note: promotion.note,
                      Result: promotion.memory && <Link to={`/memories/${promotion.memory.id}`}>Open the copy</Link>,
                    }}
                  />
                </Card>
                <Card title="Witnesses">
                  {promotion.witnesses.length ? (
                    <ul className="list">
                      {promotion.witnesses.map(({ author, createdAt, content, sources, suspect }) => (
                        <li key={author.name + createdAt}>
                          <div className="summary">
                            {content === null ? (
                              <p className="muted">This key may not read it.</p>
                            ) : (
                              <p className="text" dir="auto">
                                {content}
                              </p>
                            )}
                            {sources.length > 0 && <Sources of={sources} />}
                            <div className="byline">
                              {suspect && <Badge of="SUSPECT">Suspect: does not count</Badge>}
                              <span>{author.name}</span>
                              <span>trust {percent(author.trust)}</span>
                              <Time at={createdAt} />
                            </div>
                          </div>
                        </li>
                      ))}
                    </ul>
                  ) : (
                    <Empty>It has no witness that this key may see.</Empty>
                  )}
                </Card>
                <Card title="Conflicts">
                  {promotion.memory ? (
                    <Contradictions of={promotion.memory.conflicts} none="No conflict with its copy is open." />
                  ) : (
                    <Contradicted id={id} />
                  )}
                </Card>
              </div>
            </>
          ) : (
            <Empty>There is no such promotion, or this key may not see it.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Contradictions({ of, none }: { of: Brief[]; none: string }) {
  return of.length ? <MemoryList of={of} /> : <Empty>{none}</Empty>;
}

function Contradicted({ id }: { id: string }) {
  const query = useApi(Objections, { id });
  return (
    <>
      {!query.data && <p className="muted">Not checked yet.</p>}
      <Loaded query={query}>
        {({ promotion }) => {
          if (!promotion?.conflictsChecked)
            return <Empty>Not checked: it is a question, or too long for the model.</Empty>;
          return <Contradictions of={promotion.conflicts} none="Nothing in the space contradicts it." />;
        }}
      </Loaded>
    </>
  );
}
