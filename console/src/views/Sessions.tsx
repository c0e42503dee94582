import { Link } from "react-router";
import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { usePages } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { subjectAddress, useAddress } from "../ui/address";
import { Ask } from "../ui/Dialog";
import { shortened } from "../ui/format";
import { Choice } from "../ui/forms";
import { Badge, Card, Facts, Page, Table, Time } from "../ui/layout";
import { MemoryList, Summary } from "../ui/memory";
import { Empty, Loaded, Paged } from "../ui/states";

const Outline = graphql(
  `fragment Outline on Session { id externalId subject startedAt lastWriteAt endedAt outcome space { name } agent { name } }`,
);
const SessionsQuery = graphql(
  `query Sessions($subject: String, $after: String) {
    sessions(subject: $subject, after: $after) { nodes { ...Outline } pageInfo { hasNextPage endCursor } }
  }`,
  [Outline],
);
const SessionQuery = graphql(
  `query Session($id: ID!, $after: String) {
    session(id: $id) {
      ...Outline
      episode { ...Brief }
      runningSummary { ...Brief }
      turns(first: 50, after: $after) { nodes { ...Brief derivatives { ...Brief session { id } } } pageInfo { hasNextPage endCursor } }
    }
  }`,
  [Outline, Brief],
);
const End = graphql(`mutation End($id: ID!, $outcome: Outcome) { endSession(id: $id, outcome: $outcome) { id } }`);

const OUTCOMES = ["SUCCESS", "FAILURE"] as const;

const nameOf = (session: { id: string; externalId: string | null }) =>
  session.externalId ?? `Session ${session.id.slice(-6)}`;

function State({ of }: { of: { endedAt: string | null; outcome: string | null } }) {
  return of.endedAt ? <Badge of={of.outcome ?? "ENDED"} /> : <Badge of="ACCENT">Open</Badge>;
}

export function Sessions() {
  return (
    <Page title="Sessions" lead="Conversations and tasks, latest first.">
      <div className="card">
        <SessionTable />
      </div>
    </Page>
  );
}

export function SessionTable({ subject }: { subject?: string }) {
  return (
    <Paged
      pages={usePages(SessionsQuery, { subject }, (result) => result.sessions)}
      empty="There are no sessions that this key may read."
    >
      {(nodes) => (
        <Table columns={["Session", "State", "Subject", "Agent", "Space", "Last turn"]}>
          {nodes.map((each) => (
            <tr key={each.id}>
              <td>
                <Link to={`/sessions/${each.id}`}>{nameOf(each)}</Link>
              </td>
              <td>
                <State of={each} />
              </td>
              <td>{each.subject && <Link to={subjectAddress(each.subject)}>{each.subject}</Link>}</td>
              <td>{each.agent.name}</td>
              <td>{each.space.name}</td>
              <td>
                <Time at={each.lastWriteAt} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Paged>
  );
}

export function Session() {
  const { id } = useAddress();
  const viewer = useViewer();
  const pages = usePages(SessionQuery, { id }, (result) => result.session?.turns);
  const session = pages.first?.session;
  if (!session) {
    return (
      <Page title="Session">
        <Loaded query={pages.query}>
          {() => <Empty>There is no such session, or this key may not read it.</Empty>}
        </Loaded>
      </Page>
    );
  }
  const summary = session.episode ?? session.runningSummary;
  const made = pages.nodes
    .flatMap((turn) => turn.derivatives)
    .filter((each) => each.session?.id !== id && each.status === "ACTIVE");
  const learned = [...new Map(made.map((each) => [each.id, each])).values()];
  const voiceOf = (turn?: Brief) => turn?.speaker ?? turn?.author.name;
  const actions = !session.endedAt && viewer.writable.includes(session.space.name) && (
    <Ask label="End session" run={(form) => send(End, { id, outcome: form.oneOf("outcome", OUTCOMES) })}>
      <Choice label="How it went" name="outcome" none="Not known" values={OUTCOMES} />
    </Ask>
  );
  return (
    <Page
      title={nameOf(session)}
      lead={`A session of ${session.agent.name} in ${session.space.name}.`}
      actions={actions}
    >
      <div className="split">
        <Card title="Turns" actions={<Link to={`/memories?status=ALL&session=${id}`}>Include retired turns</Link>}>
          <Paged pages={pages} empty="It has no active turns.">
            {(turns) => (
              <ol className="turns">
                {turns.map((turn) => (
                  <li key={turn.id} className={voiceOf(turn) === voiceOf(turns[0]) ? undefined : "reply"}>
                    <div className="byline">
                      <strong>{voiceOf(turn)}</strong>
                      <Time at={turn.occurredAt} />
                      {turn.suspect && <Badge of="SUSPECT" />}
                      {turn.tier === "ARCHIVE" && <Badge of="ARCHIVE">Archived</Badge>}
                    </div>
                    <Link className="quote" dir="auto" to={`/memories/${turn.id}`}>
                      {shortened(turn.content, 700)}
                    </Link>
                  </li>
                ))}
              </ol>
            )}
          </Paged>
        </Card>
        <div className="stack">
          <Card title="Details" actions={<State of={session} />}>
            <Facts
              of={{
                Subject: session.subject && <Link to={subjectAddress(session.subject)}>{session.subject}</Link>,
                Started: <Time at={session.startedAt} exact />,
                Ended: session.endedAt && <Time at={session.endedAt} exact />,
              }}
            />
          </Card>
          <Card title="Summary">
            {summary ? (
              <Summary memory={summary} />
            ) : (
              <p className="muted">It is summarised when it ends or grows long.</p>
            )}
          </Card>
          <Card title="Learned from these turns">
            {learned.length ? <MemoryList of={learned} /> : <p className="muted">Nothing that this key may read.</p>}
          </Card>
        </div>
      </div>
    </Page>
  );
}
