import { Link } from "react-router";
import { Retract } from "../actions/retraction";
import { CorrectLine } from "../actions/writing";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { useApi } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { words } from "../ui/format";
import { Badge, Card, Time } from "../ui/layout";
import { Highlighted } from "../ui/memory";
import { Empty, Loaded } from "../ui/states";

const ProfileQuery = graphql(
  `query Profile($subject: String!) {
    profile(subject: $subject) { text category disputed memory { ...Brief pinned version writtenByModel canChange } }
  }`,
  [Brief],
);

export function Profile({ subject }: { subject: string }) {
  return (
    <Card title="Profile">
      <Loaded query={useApi(ProfileQuery, { subject })}>
        {({ profile }) =>
          profile.length ? (
            <ul className="list profile">
              {profile.map((line) => (
                <Line key={line.memory.id + line.text} {...line} />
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

function Line({ text, category, disputed, memory }: ResultOf<typeof ProfileQuery>["profile"][number]) {
  const { writes } = useViewer();
  return (
    <li>
      <div className="summary">
        <Highlighted part={text} within={memory.content} />
        <div className="byline">
          <Badge of="ACCENT">{words(category)}</Badge>
          {memory.pinned && <Badge of="PINNED" />}
          {disputed && <Badge of="RETRACTED">Disputed</Badge>}
          {memory.suspect && <Badge of="SUSPECT" />}
          {memory.writtenByModel && <Badge of="PENDING">Written by the model {memory.writtenByModel}</Badge>}
          {memory.version > 1 && <Badge of="REVISED" />}
          {memory.speaker && (
            <span>
              Said by <bdi>{memory.speaker}</bdi>
            </span>
          )}
          <Time at={memory.occurredAt} exact />
          <span>
            {memory.author.name} in {memory.space.name}
          </span>
          <Link to={`/memories/${memory.id}`}>{memory.speaker ? "Open the turn" : "Open the note"}</Link>
        </div>
      </div>
      {writes && memory.canChange && (
        <div className="row">
          <CorrectLine memory={memory} line={text} />
          <Retract id={memory.id} title="Retract the whole memory that this line is in" />
        </div>
      )}
    </li>
  );
}
