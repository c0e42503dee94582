import { Link } from "react-router";
import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { subjectAddress, useAddress } from "../ui/address";
import { Ask } from "../ui/Dialog";
import { Choice } from "../ui/forms";
import { Badge, Card, Facts, Page, Table, Time, WhoMay } from "../ui/layout";
import { MemoryList, Summary, Turns } from "../ui/memory";
import { Empty, Loaded, Paged } from "../ui/states";
import { ProfileLines, ProfileQuery } from "./Profile";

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
  const actions = !session.endedAt && viewer.writable.includes(session.space.name) && (
    <Ask label="End session" run={(form) => send(End, { id, outcome: form.oneOf("outcome", OUTCOMES) })}>
      <Choice label="How it went" name="outcome" none="Not known" values={OUTCOMES} />
    </Ask>
  );
  return (
    <Page
      title={nameOf(session)}
      lead={`A session of ${session.agent.name} in ${session.space.name}.`}
      actions={actions || (!session.endedAt && <WhoMay>Only an agent that writes in its space may end it.</WhoMay>)}
    >
      <div className="split">
        <Card title="Turns" actions={<Link to={`/memories?status=ALL&session=${id}`}>Include retired turns</Link>}>
          <Paged pages={pages} empty="It has no active turns.">
            {(turns) => <Turns of={turns} under="/memories" />}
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
          <Learned session={id} subject={session.subject} derived={learned} />
        </div>
      </div>
    </Page>
  );
}

/** The lines that a session's turns give to the profile, and the memories that were made of them. */
function Learned({ session, subject, derived }: { session: string; subject: string | null; derived: Brief[] }) {
  return (
    <Card title="Learned from these turns">
      <Loaded query={useApi(ProfileQuery, { subject })}>
        {({ profile }) => {
          const lines = profile.filter((line) => line.memory.session?.id === session);
          return (
            <>
              {lines.length > 0 && <ProfileLines of={lines} />}
              {derived.length > 0 && <MemoryList of={derived} />}
              {lines.length + derived.length === 0 && <p className="muted">Nothing current that this key may read.</p>}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
