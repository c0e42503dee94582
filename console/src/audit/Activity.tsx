import { graphql } from "../api/graphql";
import { memories as counted, words } from "../ui/format";
import { Badge } from "../ui/layout";
import { usePeriod, usePrivate } from "./asking";
import { ActionBadge, details, Found, Logged, Quote, spaceName, Target, targetOf, textOf, timeColumn } from "./cells";
import { DownloadEvidence } from "./Download";
import { Listing, plain } from "./Listing";

const QUOTED = 3;

const ActivityQuery = graphql(
  `query Activity(
    $agent: String!, $since: DateTime, $until: DateTime, $showPrivate: Boolean!, $first: Int! = 50, $after: String
  ) {
    activity(agent: $agent, since: $since, until: $until, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { at event { ...Logged } read { via memoryIds } memories { ...Found } }
      pageInfo { hasNextPage endCursor }
      coverage { notes }
    }
  }`,
  [Found, Logged],
);

export function Activity({ agent }: { agent: string }) {
  const { showPrivate, toggle } = usePrivate();
  const variables = { agent, showPrivate, ...usePeriod() };
  return (
    <Listing<typeof ActivityQuery>
      title={`What ${agent} did and read`}
      document={ActivityQuery}
      variables={variables}
      empty="It did and read nothing then."
      actions={
        <>
          {toggle}
          <DownloadEvidence {...variables} />
        </>
      }
      columns={[
        timeColumn("When", (act) => act.at),
        {
          title: "Action",
          show: ({ event, read }) =>
            event ? <ActionBadge action={event.action} /> : <Badge of="PLAIN">Read: {words(read?.via ?? "")}</Badge>,
          save: { Action: ({ event, read }) => event?.action ?? `READ_BY_${read?.via}` },
        },
        plain("Space", ({ event }) => spaceName(event?.space ?? null)),
        {
          title: "To what or whom",
          show({ event, read, memories }) {
            const more = (read?.memoryIds.length ?? 0) - Math.min(memories.length, QUOTED);
            return (
              <div className="summary">
                {memories.slice(0, QUOTED).map((memory) => (
                  <Quote key={memory.id} memory={memory} length={110} />
                ))}
                {event?.memoryId && !memories.length && <Quote memory={null} />}
                {more > 0 && <span className="muted small">and {counted(more)} more</span>}
                {event && (
                  <span>
                    <Target event={event} />
                  </span>
                )}
              </div>
            );
          },
          save: {
            Target: ({ event }) => event && targetOf(event),
            Detail: ({ event }) => event && details(event),
            Memories: ({ event, read }) => event?.memoryId ?? read?.memoryIds.join(" "),
            Text: ({ memories }) => memories.map(textOf).join("\n"),
          },
        },
      ]}
    />
  );
}
