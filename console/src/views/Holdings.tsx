import { useState } from "react";
import { Link } from "react-router";
import { HoldingsQuery, isUnknown, NO_SUBJECT } from "../actions/erasure";
import { graphql } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { counted, memories, shortened } from "../ui/format";
import { Badge, Card, Time } from "../ui/layout";
import { Loaded, Notice, Paged } from "../ui/states";

const PrivateQuery = graphql(`
  query PrivateHoldings($subject: String!, $after: String) {
    holdings(subject: $subject) {
      private(after: $after) {
        nodes { id content kind status occurredAt author { name } space { name } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
`);

/** For an auditor: all that a subject's export gives and its erasure destroys, whoever can read it. */
export function Holdings({ subject }: { subject: string }) {
  // Not in the address: following a link must not open private text in the auditor's name.
  const [shown, setShown] = useState(false);
  return (
    <Loaded query={useApi(HoldingsQuery, { subject })}>
      {({ holdings }) => {
        const { memoryCount, privateCount, sessionCount } = holdings;
        if (isUnknown(holdings))
          return (
            <Notice>
              <p>{NO_SUBJECT}</p>
            </Notice>
          );
        const toggle = privateCount > 0 && (
          <button type="button" onClick={() => setShown(!shown)}>
            {shown ? "Hide private text" : "Show private text (logged)"}
          </button>
        );
        return (
          <Card title="In the whole crew" actions={toggle}>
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
      }}
    </Loaded>
  );
}

function Private({ subject }: { subject: string }) {
  return (
    <Paged pages={usePages(PrivateQuery, { subject }, (result) => result.holdings.private)} empty="There are none now.">
      {(nodes) => (
        <ul className="list">
          {nodes.map(({ id, content, kind, status, occurredAt, author, space }) => (
            <li key={id}>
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
            </li>
          ))}
        </ul>
      )}
    </Paged>
  );
}
