import { graphql } from "../api/graphql";
import { names, percent, words } from "../ui/format";
import { Badge } from "../ui/layout";
import { usePeriod, usePrivate } from "./asking";
import { Found, memoryColumn, statusColumn, timeColumn } from "./cells";
import { Listing, plain } from "./Listing";

export const WEAKNESSES = ["NO_SOURCE", "ONE_SOURCE", "LOW_TRUST"] as const;

const KnownToQuery = graphql(
  `query KnownTo(
    $agent: String!, $at: DateTime!, $run: String, $showPrivate: Boolean!, $first: Int! = 50, $after: String
  ) {
    knownTo(agent: $agent, at: $at, run: $run, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { ...Found status currentStatus readers { agent { name } firstAt } }
      pageInfo { hasNextPage endCursor }
      coverage { notes }
    }
  }`,
  [Found],
);

export function KnownTo({ agent, at = "9999-01-01T00:00:00Z", run }: { agent: string; at?: string; run?: string }) {
  const { showPrivate, toggle } = usePrivate();
  return (
    <Listing<typeof KnownToQuery>
      title={`What ${agent} had written or been given`}
      document={KnownToQuery}
      variables={{ agent, at, run, showPrivate }}
      empty="It had written and been given nothing."
      actions={toggle}
      columns={[
        memoryColumn((memory) => memory),
        timeColumn("First given", (memory) => memory.readers.find((each) => each.agent.name === agent)?.firstAt),
        statusColumn("Status then", (memory) => memory.status ?? "GONE"),
        statusColumn("Status now", (memory) => memory.currentStatus ?? "GONE"),
      ]}
    />
  );
}

const SourceImpactQuery = graphql(
  `query SourceImpact($source: String!, $wholeSite: Boolean!, $showPrivate: Boolean!, $first: Int! = 50, $after: String) {
    sourceImpact(source: $source, wholeSite: $wholeSite, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { ...Found status readers { agent { name } } }
      pageInfo { hasNextPage endCursor }
      coverage { notes }
    }
  }`,
  [Found],
);

export function SourceImpact({ source, wholeSite }: { source: string; wholeSite: boolean }) {
  const { showPrivate, toggle } = usePrivate();
  return (
    <Listing<typeof SourceImpactQuery>
      title="What rests on it"
      document={SourceImpactQuery}
      variables={{ source, wholeSite, showPrivate }}
      empty="Nothing cites it."
      actions={toggle}
      columns={[
        memoryColumn((memory) => memory),
        statusColumn("Status", (memory) => memory.status ?? "GONE"),
        plain("Read by", (memory) => names(memory.readers.map((reader) => reader.agent))),
      ]}
    />
  );
}

const SubjectReadsQuery = graphql(
  `query SubjectReads(
    $subject: String!, $since: DateTime, $until: DateTime, $showPrivate: Boolean!, $first: Int! = 50, $after: String
  ) {
    subjectReads(subject: $subject, since: $since, until: $until, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { agent { name } memory { ...Found } firstAt lastAt times }
      pageInfo { hasNextPage endCursor }
      coverage { notes }
    }
  }`,
  [Found],
);

export function SubjectReads({ subject }: { subject: string }) {
  const { showPrivate, toggle } = usePrivate();
  return (
    <Listing<typeof SubjectReadsQuery>
      title={`Who read about ${subject}`}
      document={SubjectReadsQuery}
      variables={{ subject, showPrivate, ...usePeriod() }}
      empty="Nobody was given a memory of that subject then."
      actions={toggle}
      columns={[
        plain("Reader", (read) => read.agent.name),
        memoryColumn((read) => read.memory),
        timeColumn("First", (read) => read.firstAt),
        timeColumn("Last", (read) => read.lastAt),
        plain("Times", (read) => read.times ?? (read.firstAt ? "at least once" : "perhaps")),
      ]}
    />
  );
}

const WeakBeliefsQuery = graphql(
  `query WeakBeliefs($weaknesses: [Weakness!], $showPrivate: Boolean!, $first: Int! = 50, $after: String) {
    weakBeliefs(weaknesses: $weaknesses, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { memory { ...Found } weaknesses reads outsideSources trust }
      pageInfo { hasNextPage endCursor }
      coverage { notes }
    }
  }`,
  [Found],
);

export function WeakBeliefs({ weaknesses }: { weaknesses?: (typeof WEAKNESSES)[number][] }) {
  const { showPrivate, toggle } = usePrivate();
  return (
    <Listing<typeof WeakBeliefsQuery>
      title="Most read first"
      document={WeakBeliefsQuery}
      variables={{ weaknesses, showPrivate }}
      empty="No belief is weak in that way."
      actions={toggle}
      columns={[
        plain("Reads", (belief) => belief.reads),
        memoryColumn((belief) => belief.memory),
        {
          title: "Weakness",
          show: (belief) => (
            <span className="row">
              {belief.weaknesses.map((weakness) => (
                <Badge key={weakness} of="QUARANTINED">
                  {words(weakness)}
                </Badge>
              ))}
            </span>
          ),
          save: { Weaknesses: (belief) => belief.weaknesses.join(" ") },
        },
        plain("Sources", (belief) => belief.outsideSources),
        plain("Trust", (belief) => percent(belief.trust)),
      ]}
    />
  );
}

const BeliefChangesQuery = graphql(
  `query BeliefChanges($since: DateTime, $until: DateTime, $showPrivate: Boolean!, $first: Int! = 50, $after: String) {
    beliefChanges(since: $since, until: $until, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { memory { ...Found } before after event { at agent { name } } }
      pageInfo { hasNextPage endCursor }
      coverage { notes }
    }
  }`,
  [Found],
);

export function BeliefChanges() {
  const { showPrivate, toggle } = usePrivate();
  return (
    <Listing<typeof BeliefChangesQuery>
      title="What changed"
      document={BeliefChangesQuery}
      variables={{ showPrivate, ...usePeriod() }}
      empty="Nothing changed then."
      actions={toggle}
      columns={[
        timeColumn("When", (change) => change.event.at),
        memoryColumn((change) => change.memory),
        statusColumn("Before", (change) => change.before ?? "NONE"),
        statusColumn("After", (change) => change.after ?? "GONE"),
        plain("By", (change) => change.event.agent?.name ?? "server"),
      ]}
    />
  );
}
