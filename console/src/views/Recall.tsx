import { Brief, graphql, KINDS, type ResultOf } from "../api/graphql";
import { useAnswer } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { only, useAddress } from "../ui/address";
import { counted, memories, percent, shortened, words } from "../ui/format";
import { AddressForm, Choice, Field, localTime } from "../ui/forms";
import { Badge, Bar, Card, Page } from "../ui/layout";
import { Byline, MemoryLink } from "../ui/memory";
import { Empty, Loaded } from "../ui/states";
import { UnknownSubject } from "./UnknownSubject";

const RecallQuery = graphql(
  `query Recall($query: String!, $limit: Int!, $subject: String, $filter: MemoryFilter, $asOf: DateTime, $effort: Effort!) {
    recall(query: $query, limit: $limit, subject: $subject, filter: $filter, asOf: $asOf, effort: $effort) {
      hits {
        score conflicted passage count memory { ...Brief } parts { name value }
        outdatedBy { id content suspect } disputedBy { id content suspect } path { edge origin { id content suspect } }
      }
      confidence { total relevance coverage time reliability agreement advice }
      trace { name reason confidence milliseconds }
    }
  }`,
  [Brief],
);
const ContextQuery = graphql(`
  query Context($query: String!, $subject: String, $filter: MemoryFilter, $maxTokens: Int!) {
    context(query: $query, subject: $subject, filter: $filter, maxTokens: $maxTokens) { text tokens omitted }
  }
`);
type Result = ResultOf<typeof RecallQuery>["recall"];

const EFFORTS = ["LOW", "NORMAL", "HIGH"] as const;
const FACTORS = ["relevance", "coverage", "time", "reliability", "agreement"] as const;
const SHOWN_LENGTH = 280;
const EDGES: Record<string, string> = {
  NEXT: "A turn near",
  IN_SESSION: "In one session with",
  DERIVED_FROM: "In the lineage of",
  MENTIONS: "Shares a name with",
};

function useQuestion() {
  const { get, oneOf } = useAddress();
  return {
    shared: {
      query: get("q") ?? "",
      subject: get("subject"),
      filter: { spaces: only(get("space")), kinds: only(oneOf("kind", KINDS)) },
    },
    asOf: get("asOf"),
    effort: oneOf("effort", EFFORTS) ?? "NORMAL",
    limit: Number(get("limit")) || 10,
    maxTokens: Number(get("tokens")) || 500,
  };
}

export function Recall() {
  const address = useAddress();
  const { shared, asOf, effort, limit, maxTokens } = useQuestion();
  return (
    <Page title="Recall" lead="Ask as this agent would, and see why each hit is there.">
      <AddressForm key={String(address.search)}>
        <div className="search">
          <Field label="Question" name="q" defaultValue={shared.query} required autoFocus />
          <button type="submit" className="primary">
            Recall
          </button>
        </div>
        <div className="filters">
          <Field label="Subject" name="subject" defaultValue={shared.subject} />
          <Choice
            label="Space"
            name="space"
            none="Any"
            names={useViewer().readable}
            defaultValue={address.get("space")}
          />
          <Choice label="Kind" name="kind" none="Any" values={KINDS} defaultValue={address.get("kind")} />
          <Choice label="Effort" name="effort" values={EFFORTS} defaultValue={effort} />
          <Field label="Hits" name="limit" type="number" min={1} max={200} defaultValue={limit} />
          <Field label="Context tokens" name="tokens" type="number" min={1} defaultValue={maxTokens} />
          <div className="broad">
            <Field label="As of" name="asOf" type="datetime-local" step={1} defaultValue={localTime(asOf)} />
          </div>
        </div>
      </AddressForm>
      {shared.subject && <UnknownSubject subject={shared.subject} />}
      {shared.query ? <Answer /> : <Empty>Ask a question to see the hits, their scores and the packed context.</Empty>}
    </Page>
  );
}

function Answer() {
  const { shared, asOf, effort, limit } = useQuestion();
  return (
    <Loaded query={useAnswer(RecallQuery, { ...shared, asOf, effort, limit })}>
      {({ recall: { hits, confidence, trace } }) => (
        <div className="split">
          <div className="stack">
            <Card title="Hits">
              {hits.length ? <Hits of={hits} /> : <Empty>There is nothing to recall here.</Empty>}
            </Card>
            <Context />
          </div>
          <div className="stack">
            <Card
              title="Confidence"
              actions={
                <Badge of={confidence.advice}>
                  {words(confidence.advice)} · {percent(confidence.total)}
                </Badge>
              }
            >
              <div className="bars">
                {FACTORS.map((name) => (
                  <Bar key={name} label={words(name)} share={confidence[name]} value={percent(confidence[name])} />
                ))}
              </div>
            </Card>
            <Card title="Escalation trace">
              <ol className="list">
                {trace.map((step) => (
                  <li key={step.name}>
                    <div className="summary">
                      <strong>{words(step.name)}</strong>
                      <span className="muted small">{step.reason}</span>
                    </div>
                    <span className="figure small">
                      {percent(step.confidence)} · {Math.round(step.milliseconds)} ms
                    </span>
                  </li>
                ))}
              </ol>
            </Card>
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Hits({ of }: { of: Result["hits"] }) {
  const largest = Math.max(...of.flatMap((hit) => hit.parts.map((part) => Math.abs(part.value))));
  return (
    <ol className="list">
      {of.map(({ memory, score, conflicted, passage, count, outdatedBy, disputedBy, parts, path }) => (
        <li key={memory.id} className="hit">
          <div className="summary">
            <MemoryLink memory={memory} length={SHOWN_LENGTH} bylined />
            {shortened(passage, passage.length) !== shortened(memory.content, SHOWN_LENGTH) && (
              <blockquote className="excerpt text" dir="auto" aria-label="The passage that matched">
                {passage}
              </blockquote>
            )}
            <div className="row">
              <Byline memory={memory} />
              {count > 1 && <Badge of="REPEATED">Said {count} times</Badge>}
              {conflicted && !disputedBy.length && <Badge of="RETRACTED">Disputed</Badge>}
            </div>
            {outdatedBy && (
              <p className="small">
                <Badge of="PENDING">Outdated</Badge> by <MemoryLink memory={outdatedBy} length={120} />
              </p>
            )}
            {disputedBy.map((other) => (
              <p key={other.id} className="small">
                <Badge of="RETRACTED">Disputed</Badge> by <MemoryLink memory={other} length={120} />
              </p>
            ))}
            <ul className="parts" aria-label="Parts of the score">
              {parts
                .filter((part) => Math.abs(part.value) >= 0.005)
                .toSorted((a, b) => b.value - a.value)
                .map(({ name, value }) => (
                  <li key={name} data-tone={value < 0 ? "RETRACTED" : "ACCENT"}>
                    <i style={{ width: (Math.abs(value) / largest) * 56 }} />
                    {words(name)} {value.toFixed(2)}
                  </li>
                ))}
            </ul>
            {path.map(({ edge, origin }) => (
              <p key={edge + origin?.id} className="muted small">
                ↳ {EDGES[edge] ?? words(edge)} {origin ? <MemoryLink memory={origin} length={70} /> : "another memory"}
              </p>
            ))}
          </div>
          <span className="figure">{score.toFixed(2)}</span>
        </li>
      ))}
    </ol>
  );
}

function Context() {
  const { shared, asOf, maxTokens } = useQuestion();
  const query = useAnswer(ContextQuery, { ...shared, maxTokens });
  const packed = query.data?.context;
  return (
    <Card
      title="Packed context"
      actions={
        packed && (
          <span className="muted">
            {counted(packed.tokens, "token")}, {memories(packed.omitted)} left out
          </span>
        )
      }
    >
      {asOf && <p className="muted small">A context is always packed as of now.</p>}
      <Loaded query={query}>
        {({ context }) =>
          context.text ? <pre className="text">{context.text}</pre> : <Empty>Nothing was packed.</Empty>
        }
      </Loaded>
    </Card>
  );
}
