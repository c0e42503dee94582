import type { VariablesOf } from "gql.tada";
import { useLocation } from "react-router";
import { Remember } from "../actions/writing";
import { Brief, graphql, KINDS, STATUSES, TIERS } from "../api/graphql";
import { useAnswer, usePages } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { only, useAddress } from "../ui/address";
import { memories } from "../ui/format";
import { AddressForm, Field, Filter, startOfDay } from "../ui/forms";
import { Card, Page, WhoMay } from "../ui/layout";
import { MemoryList } from "../ui/memory";
import { Empty, Failure, Loaded, Paged } from "../ui/states";
import { UnknownSubject } from "./UnknownSubject";

const Browse = graphql(
  `query Browse($filter: MemoryFilter, $after: String) {
    memories(filter: $filter, order: NEWEST_FIRST, first: 30, after: $after) {
      totalCount nodes { ...Brief } pageInfo { hasNextPage endCursor }
    }
  }`,
  [Brief],
);
const Search = graphql(
  `query Search($text: String!, $filter: MemoryFilter) { recall(query: $text, filter: $filter, limit: 30) { hits { memory { ...Brief } } } }`,
  [Brief],
);
type MemoryFilter = VariablesOf<typeof Browse>["filter"];

export function Memories() {
  const viewer = useViewer();
  const address = useAddress();
  const [text, flag, session, subject, from, to] = ["q", "flag", "session", "subject", "from", "to"].map(address.get);
  const filter: MemoryFilter = {
    kinds: only(address.oneOf("kind", KINDS)),
    tiers: only(address.oneOf("tier", TIERS)),
    statuses: text ? undefined : address.get("status") === "ALL" ? STATUSES : only(address.oneOf("status", STATUSES)),
    spaces: only(address.get("space")),
    authors: only(address.get("author")),
    tags: only(address.get("tag")),
    subject,
    sessionId: session,
    occurredAfter: startOfDay(from),
    occurredBefore: startOfDay(to, 1),
    stale: flag === "STALE" || undefined,
    needsReview: flag === "NEEDS_REVIEW" || undefined,
  };
  const visit = useLocation().key;
  const typed = (name: string) => ({ name, defaultValue: address.get(name) });
  return (
    <Page
      title="Memories"
      lead="All that this key may read, latest first."
      actions={viewer.writes ? <Remember /> : <WhoMay>Only a member, a curator or an admin may write.</WhoMay>}
    >
      <search>
        <AddressForm>
          <div className="search">
            <Field key={text} label="Search" type="search" placeholder="By meaning or by words" {...typed("q")} />
            <button type="submit" className="primary">
              Search
            </button>
          </div>
          <div className="filters">
            <Filter label="Kind" name="kind" values={KINDS} />
            <Filter label="Status" name="status" none="Active" values={text ? [] : [...STATUSES.slice(1), "ALL"]} />
            <Filter label="Tier" name="tier" values={TIERS} />
            <Filter label="Space" name="space" names={viewer.readable} />
            <Filter label="Author" name="author" names={viewer.agents} />
            <Filter label="Flag" name="flag" values={["STALE", "NEEDS_REVIEW"]} />
            {session && (
              <Filter label="Session" name="session">
                <option value={session}>{session.slice(-6)}</option>
              </Filter>
            )}
            <Field key={`subject ${address.get("subject")}`} label="Subject" {...typed("subject")} />
            <Field key={`tag ${address.get("tag")}`} label="Tag" {...typed("tag")} />
            <div className="broad">
              <Field key={`from ${address.get("from")}`} label="From" type="date" {...typed("from")} />
            </div>
            <div className="broad">
              <Field key={`to ${address.get("to")}`} label="To" type="date" {...typed("to")} />
            </div>
          </div>
        </AddressForm>
      </search>
      {subject && <UnknownSubject subject={subject} />}
      {from && to && from > to ? (
        <Failure error={new Error("“To” is earlier than “From”.")} />
      ) : text ? (
        <Found text={text} filter={filter} />
      ) : (
        <Listed key={visit} filter={filter} />
      )}
    </Page>
  );
}

export function Listed({
  filter,
  title,
  empty = "No memory matches.",
}: {
  filter: MemoryFilter;
  title?: string;
  empty?: string;
}) {
  const pages = usePages(Browse, { filter }, (result) => result.memories);
  const count = pages.first && memories(pages.first.memories.totalCount);
  return (
    <Card title={title ?? count ?? "Memories"} actions={title && <span className="muted">{count}</span>}>
      <Paged pages={pages} empty={empty}>
        {(nodes) => <MemoryList of={nodes} />}
      </Paged>
    </Card>
  );
}

function Found({ text, filter }: { text: string; filter: MemoryFilter }) {
  return (
    <Card title="Best matches" actions={<span className="muted">Among active memories</span>}>
      <Loaded query={useAnswer(Search, { text, filter })}>
        {({ recall: { hits } }) =>
          hits.length ? <MemoryList of={hits.map((hit) => hit.memory)} /> : <Empty>No memory matches.</Empty>
        }
      </Loaded>
    </Card>
  );
}
