import { useState } from "react";
import { Link } from "react-router";
import { send } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { useApi } from "../api/hooks";
import { DownloadEvidence } from "../audit/Download";
import { useViewer } from "../shell/viewer";
import { useAddress } from "../ui/address";
import { Act } from "../ui/Dialog";
import { download } from "../ui/download";
import { counted, memories, shortened } from "../ui/format";
import { Badge, Card, Page, Time } from "../ui/layout";
import { Reader, Readers, Sources } from "../ui/memory";
import { Empty, Loaded, Notice } from "../ui/states";
import { AUDITORS_ONLY, EventLog } from "./Audit";

const Audited = graphql(
  `fragment Audited on AuditedMemory { id createdAt kind status suspect content sources author { name } space { name } }`,
);
const StoryQuery = graphql(
  `query Story($id: ID!, $showPrivate: Boolean!) {
    story(id: $id, showPrivate: $showPrivate) {
      omitted
      versions { ...Audited }
      memory { ...Audited }
      origins { ...Audited }
      descendants { ...Audited }
      exposures { memory { ...Audited } cause { ...Audited } stillHolds withinReach }
      readers { ...Reader }
      promotions { id status independentSources proposer { name } decidedBy { name } space { name } }
      retractions { id agent { name } }
    }
  }`,
  [Audited, Reader],
);
const Prov = graphql(
  `query Prov($id: ID!, $showPrivate: Boolean!) { story(id: $id, showPrivate: $showPrivate) { prov } }`,
);

export function Story() {
  const { id } = useAddress();
  return useViewer().audits ? (
    <Trail key={id} id={id} />
  ) : (
    <Page title="Audit trail">
      <Empty>{AUDITORS_ONLY}</Empty>
    </Page>
  );
}

function Trail({ id }: { id: string }) {
  // Not in the address: following a link must not open private text in the auditor's name.
  const [showPrivate, setShowPrivate] = useState(false);
  const query = useApi(StoryQuery, { id, showPrivate });
  const save = async () =>
    download(`${id}.prov.json`, [JSON.stringify((await send(Prov, { id, showPrivate })).story.prov, null, 2)]);
  const actions = (
    <>
      <Link className="button" to={`/memories/${id}`}>
        Open the memory
      </Link>
      <Act label="Download PROV-JSON" run={save} />
      <DownloadEvidence memory={id} showPrivate={showPrivate} />
      <button type="button" onClick={() => setShowPrivate(!showPrivate)}>
        {showPrivate ? "Hide private text" : "Show private text (logged)"}
      </button>
    </>
  );
  return (
    <Page title="Audit trail" lead="One memory’s story, across every space." actions={actions}>
      <Loaded query={query}>
        {({ story }) => (
          <>
            {story.omitted > 0 && (
              <Notice>
                <p>{memories(story.omitted)} further off are left out.</p>
              </Notice>
            )}
            {story.retractions.map((each) => (
              <Notice key={each.id}>
                <p>A retraction by {each.agent.name} covers it.</p>
                <Link className="button" to={`/audit/retractions/${each.id}`}>
                  See its reach
                </Link>
              </Notice>
            ))}
            <div className="split">
              <div className="stack">
                <Steps
                  title={story.versions.length > 1 ? "Its versions" : "The memory"}
                  of={story.versions.length ? story.versions : [story.memory]}
                />
                <Steps title="Where it came from" of={story.origins} />
                <Steps title="What was made of it" of={story.descendants} />
                <Exposure title="What it was exposed to" of={story.exposures} other="cause" id={id} />
                <Exposure title="What was exposed to it" of={story.exposures} other="memory" id={id} />
              </div>
              <div className="stack">
                <Card title="Readers">
                  <Readers of={story.readers} />
                </Card>
                <Card title="Promotions">
                  {story.promotions.map((each) => (
                    <p key={each.id}>
                      <Badge of={each.status} /> {each.proposer.name} for {each.space?.name}, on{" "}
                      {counted(each.independentSources, "independent source")}
                      {each.decidedBy && `, decided by ${each.decidedBy.name}`}
                    </p>
                  ))}
                  {!story.promotions.length && <p className="muted">None.</p>}
                </Card>
              </div>
            </div>
          </>
        )}
      </Loaded>
      <EventLog filter={{ memory: id }} />
    </Page>
  );
}

type Step = ResultOf<typeof Audited> & { verdict?: string };

interface ExposureProps {
  title: string;
  of: ResultOf<typeof StoryQuery>["story"]["exposures"];
  /** The end that is listed, where it is not the memory `id` itself. */
  other: "cause" | "memory";
  id: string;
}

function Exposure({ title, of, other, id }: ExposureProps) {
  function verdict({ stillHolds, withinReach }: ExposureProps["of"][number]) {
    if (stillHolds === null) return withinReach ? "Only within reach: nobody has been asked." : undefined;
    const holds = stillHolds ? "still holds" : "no longer holds";
    return other === "cause"
      ? `The memory of this trail ${holds}: it was rechecked after this one was withdrawn.`
      : `This one was rechecked, and ${holds}.`;
  }
  const steps = new Map(of.map((each) => [each[other].id, { ...each[other], verdict: verdict(each) }]));
  steps.delete(id);
  return steps.size > 0 && <Steps title={title} of={[...steps.values()]} />;
}

function Steps({ title, of }: { title: string; of: Step[] }) {
  return (
    <Card title={title}>
      {!of.length && <p className="muted">Nothing.</p>}
      {of.length > 0 && (
        <ul className="list">
          {of.map(({ id, content, kind, status, suspect, verdict, sources, author, space, createdAt }) => (
            <li key={id}>
              <div className="summary">
                <Link className="quote" dir="auto" to={`/audit/memories/${id}`}>
                  {content === null ? (
                    <em className="muted">{kind ? "Text that this key may not read" : "Erased or expired"}</em>
                  ) : (
                    shortened(content, 600)
                  )}
                </Link>
                {sources.length > 0 && <Sources of={sources} />}
                <div className="byline">
                  {kind && <Badge of={kind} />}
                  {status && status !== "ACTIVE" && <Badge of={status} />}
                  {suspect && <Badge of="SUSPECT" />}
                  <span>
                    {author.name}
                    {space && ` in ${space.name}`}
                  </span>
                  <Time at={createdAt} />
                </div>
                {verdict && <p className="small">{verdict}</p>}
              </div>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
