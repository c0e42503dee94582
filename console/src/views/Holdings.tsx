import { Link } from "react-router";
import type { HoldingsQuery } from "../actions/erasure";
import { graphql, type ResultOf } from "../api/graphql";
import { usePages } from "../api/hooks";
import { counted, memories, shortened } from "../ui/format";
import { Badge, Card, Time } from "../ui/layout";
import { Turns } from "../ui/memory";
import { Paged } from "../ui/states";

export const Disclosed = graphql(
  `fragment Disclosed on DisclosedMemory { id content kind status speaker sessionId occurredAt author { name } space { name } }`,
);
type Disclosed = ResultOf<typeof Disclosed>;

const PrivateQuery = graphql(
  `query PrivateHoldings($subject: String!, $after: String) {
    holdings(subject: $subject) { private(after: $after) { nodes { ...Disclosed } pageInfo { hasNextPage endCursor } } }
  }`,
  [Disclosed],
);

interface Props {
  subject: string;
  held: ResultOf<typeof HoldingsQuery>["holdings"];
  shown: boolean;
  toggle: () => void;
}

/** For an auditor: all that a subject's export gives and its erasure destroys, whoever can read it. */
export function Holdings({ subject, held: { memoryCount, privateCount, sessionCount }, shown, toggle }: Props) {
  const button = privateCount > 0 && (
    <button type="button" onClick={toggle}>
      {shown ? "Hide private text" : "Show private text (logged)"}
    </button>
  );
  return (
    <Card title="In the whole crew" actions={button}>
      <p>
        <strong>
          {memories(memoryCount)} and {counted(sessionCount, "conversation")}.
        </strong>{" "}
        An export or an erasure takes them all.
        {privateCount > 0 &&
          ` This key cannot read ${memories(privateCount)}, so the lists below leave that out, and exporting it is logged.`}
      </p>
      {shown && <Private subject={subject} />}
    </Card>
  );
}

function Private({ subject }: { subject: string }) {
  return (
    <Paged pages={usePages(PrivateQuery, { subject }, (result) => result.holdings.private)} empty="There are none now.">
      {(nodes) => (
        <ul className="list">
          {[...Map.groupBy(nodes, (each) => each.sessionId ?? each.id)].map(([key, [latest, ...earlier]]) => (
            <li key={key}>
              {latest && (latest.sessionId ? <Conversation latest={latest} earlier={earlier} /> : <Note {...latest} />)}
            </li>
          ))}
        </ul>
      )}
    </Paged>
  );
}

function Conversation({ latest, earlier }: { latest: Disclosed; earlier: Disclosed[] }) {
  return (
    <div className="summary">
      <h3>
        A conversation of {latest.author.name} in {latest.space?.name}
      </h3>
      <Turns of={[latest, ...earlier].reverse()} under="/audit/memories" />
    </div>
  );
}

function Note({ id, content, kind, status, occurredAt, author, space }: Disclosed) {
  return (
    <div className="summary">
      <Link className="quote" dir="auto" to={`/audit/memories/${id}`}>
        {shortened(content, 280)}
      </Link>
      <div className="byline">
        <Badge of={kind} />
        {status !== "ACTIVE" && <Badge of={status} />}
        <span>
          {author.name} in {space?.name}
        </span>
        <Time at={occurredAt} />
      </div>
    </div>
  );
}
