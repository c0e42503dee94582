import { Link } from "react-router";
import { ForgetFact } from "../actions/erasure";
import { RetractFact } from "../actions/retraction";
import { CorrectLine } from "../actions/writing";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { useApi } from "../api/hooks";
import { KEEPERS, useViewer } from "../shell/viewer";
import { words } from "../ui/format";
import { Badge, Card, Time, WhoMay } from "../ui/layout";
import { FactNotes, Highlighted } from "../ui/memory";
import { Empty, Loaded } from "../ui/states";
import { Disclosed } from "./Holdings";

export const ProfileQuery = graphql(
  `query Profile($subject: String) {
    profile(subject: $subject) {
      category disputed fact { id text question correctedBy }
      memory { ...Brief pinned version writtenByModel canChange session { id } }
    }
  }`,
  [Brief],
);
const WholeQuery = graphql(
  `query WholeProfile($subject: String!) {
    holdings(subject: $subject) { profile { text category disputed memory { ...Disclosed } } }
  }`,
  [Disclosed],
);
type Line = ResultOf<typeof ProfileQuery>["profile"][number];

/** `isPartial` says that there is private text about the subject, which it leaves out. */
export function Profile({ subject, isPartial }: { subject: string; isPartial: boolean }) {
  return (
    <Card title="Profile">
      <Loaded query={useApi(ProfileQuery, { subject })}>
        {({ profile }) => (
          <>
            {profile.length > 0 && <ProfileLines of={profile} />}
            {isPartial ? (
              <p className="muted">There is private text about this subject. Show it, above, for the whole profile.</p>
            ) : (
              !profile.length && <Empty>No instruction, fact or preference is in what this key may read.</Empty>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** For an auditor: from every space, which is logged. */
export function WholeProfile({ subject }: { subject: string }) {
  return (
    <Card title="Profile" actions={<span className="muted">From every space</span>}>
      <Loaded query={useApi(WholeQuery, { subject })}>
        {({ holdings: { profile } }) =>
          profile.length ? (
            <ul className="list profile">
              {profile.map(({ text, category, disputed, memory }) => (
                <li key={memory.id + text}>
                  <div className="summary">
                    <Highlighted part={text} within={memory.content} />
                    <div className="byline">
                      <Sort category={category} disputed={disputed} />
                      <Origin of={memory} />
                      <Link to={`/audit/memories/${memory.id}`}>Open its trail</Link>
                    </div>
                  </div>
                </li>
              ))}
            </ul>
          ) : (
            <Empty>No instruction, fact or preference is known yet.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function ProfileLines({ of }: { of: Line[] }) {
  return (
    <>
      <ul className="list profile">
        {of.map((line) => (
          <Line key={line.fact.id} {...line} />
        ))}
      </ul>
      {of.some((line) => !line.memory.canChange) && (
        <WhoMay>{KEEPERS} may correct, retract or forget its lines.</WhoMay>
      )}
    </>
  );
}

function Sort({ category, disputed }: Pick<Line, "category" | "disputed">) {
  return (
    <>
      <Badge of="ACCENT">{words(category)}</Badge>
      {disputed && <Badge of="RETRACTED">Disputed</Badge>}
    </>
  );
}

function Origin({ of }: { of: Brief | ResultOf<typeof Disclosed> }) {
  return (
    <>
      {of.speaker && (
        <span>
          Said by <bdi>{of.speaker}</bdi>
        </span>
      )}
      <Time at={of.occurredAt} exact />
      <span>
        {of.author.name} in {of.space?.name}
      </span>
    </>
  );
}

function Line({ fact, category, disputed, memory }: Line) {
  const { writes } = useViewer();
  return (
    <li>
      <div className="summary">
        <Highlighted part={fact.text} within={memory.content} />
        <div className="byline">
          <Sort category={category} disputed={disputed} />
          {memory.pinned && <Badge of="PINNED" />}
          {memory.suspect && <Badge of="SUSPECT" />}
          {memory.writtenByModel && <Badge of="PENDING">Written by the model {memory.writtenByModel}</Badge>}
          {memory.version > 1 && <Badge of="REVISED" />}
          <FactNotes of={fact} />
          <Origin of={memory} />
          <Link to={`/memories/${memory.id}`}>{memory.speaker ? "Open the turn" : "Open the note"}</Link>
        </div>
      </div>
      {writes && memory.canChange && (
        <div className="row">
          <CorrectLine memory={memory} line={fact.text} />
          <RetractFact fact={fact} />
          <ForgetFact fact={fact} />
        </div>
      )}
    </li>
  );
}
