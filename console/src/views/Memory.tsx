import { useMemo } from "react";
import { Link, useNavigate } from "react-router";
import { Forget } from "../actions/erasure";
import { Answer } from "../actions/rechecks";
import { Retract } from "../actions/retraction";
import { Archive, DismissConflict, Mark, Promote, ReportOutcome, Revise } from "../actions/writing";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { useApi } from "../api/hooks";
import { Canvas } from "../graph/Canvas";
import { familyDrawing, Relatives } from "../graph/drawing";
import { inLayers } from "../graph/layers";
import { KEEPERS, useViewer } from "../shell/viewer";
import { Attachment, AttachmentCard } from "../ui/Attachment";
import { useAddress, withQuery } from "../ui/address";
import { EntityLinks, Triple } from "../ui/entities";
import { counted, percent, words } from "../ui/format";
import { Badge, Card, Facts, Page, Time, WhoMay } from "../ui/layout";
import { Byline, FactNotes, MemoryList, Reader, Readers, Sources } from "../ui/memory";
import { Empty, Loaded, Notice } from "../ui/states";
import { Proposal, ProposalList } from "./Review";

const MemoryQuery = graphql(
  `query Memory($id: ID!) {
    memory(id: $id) {
      ...Brief origin writtenByModel held category tags metadata sources entities createdAt expiresAt lastUsedAt
      importance currentImportance pinned confidence standing stale needsReview canChange version
      session { id externalId }
      facts { id text category question correctedBy head { name } relation tail { name } }
      attachment { ...Attachment }
      versions { ...Brief version reason }
      derivedFrom { ...Brief }
      exposedTo { ...Brief }
      recheckedAgainst { ...Brief }
      conflicts { ...Brief }
      readers { ...Reader }
      promotions { ...Proposal }
      retractions { id reason agent { name } }
      family(limit: 9) { ...Relatives }
    }
  }`,
  [Brief, Attachment, Reader, Proposal, Relatives],
);
type Whole = NonNullable<ResultOf<typeof MemoryQuery>["memory"]>;

const MOST_NAMES = 20;

export const NO_MEMORY = "There is no such memory, or this key may not read it.";

export function Memory() {
  const query = useApi(MemoryQuery, { id: useAddress().id });
  const shown = query.data?.memory;
  return (
    <Page title="Memory" actions={shown && <Actions key={shown.id} memory={shown} />}>
      <Loaded query={query}>
        {({ memory }) => (memory ? <Details memory={memory} /> : <Empty>{NO_MEMORY}</Empty>)}
      </Loaded>
    </Page>
  );
}

function Actions({ memory }: { memory: Whole }) {
  const viewer = useViewer();
  const navigate = useNavigate();
  const { id, canChange } = memory;
  const active = memory.status === "ACTIVE";
  return (
    <>
      <Link className="button" to={`/graph/${id}`}>
        Trace
      </Link>
      {viewer.audits && (
        <Link className="button" to={`/audit/memories/${id}`}>
          Audit trail
        </Link>
      )}
      {viewer.writes && active && (
        <>
          <Promote memory={memory} />
          <ReportOutcome id={id} />
        </>
      )}
      {!canChange && <WhoMay>{KEEPERS} may change it.</WhoMay>}
      {canChange && (
        <>
          {active && <Revise memory={memory} />}
          <Mark label={memory.pinned ? "Unpin" : "Pin"} id={id} pinned={!memory.pinned} />
          {memory.tier === "HOT" && memory.kind !== "WORKING" && <Archive id={id} />}
          {memory.status !== "RETRACTED" && <Retract id={id} />}
          <Forget id={id} done={() => navigate("/memories")} />
        </>
      )}
    </>
  );
}

function Details({ memory }: { memory: Whole }) {
  const { id, canChange, session } = memory;
  const latest = memory.versions.at(-1);
  return (
    <>
      {memory.retractions.map((each) => (
        <Notice key={each.id} tone={memory.status}>
          <p>
            {memory.status === "RETRACTED" ? "Retracted" : "Quarantined after a retraction"} by {each.agent.name}
            {each.reason ? `: ${each.reason}` : "."}
          </p>
          <Link className="button" to={`/audit/retractions/${each.id}`}>
            See its reach
          </Link>
        </Notice>
      ))}
      {latest && latest.id !== id && (
        <Notice tone="ACCENT">
          <p>There is a newer version.</p>
          <Link className="button" to={`/memories/${latest.id}`}>
            Open it
          </Link>
        </Notice>
      )}
      <Question memory={memory} />
      {memory.held && (
        <Notice>
          <p>The space’s policy would refuse it, so only its own session’s context has it.</p>
        </Notice>
      )}
      <div className="split">
        <div className="stack">
          <section className="card" aria-label="Content">
            <p className={memory.content.length > 600 ? "text" : "text large"} dir="auto">
              {memory.content}
            </p>
            <Byline memory={memory} />
          </section>
          {memory.facts.length > 0 && <FactList of={memory.facts} subject={memory.subject} />}
          {memory.attachment && <AttachmentCard of={memory.attachment} />}
          {memory.conflicts.length > 0 && (
            <Card title="Contradicted by">
              <MemoryList
                of={memory.conflicts}
                aside={(other) => canChange && <DismissConflict id={id} other={other.id} />}
              />
            </Card>
          )}
          {memory.exposedTo.length > 0 && (
            <Card title="Exposed to">
              <MemoryList of={memory.exposedTo} />
            </Card>
          )}
          {memory.recheckedAgainst.length > 0 && (
            <Card title="Rechecked against">
              <MemoryList of={memory.recheckedAgainst} />
            </Card>
          )}
          <Card title="Sources">
            {memory.sources.length > 0 && <Sources of={memory.sources} />}
            {memory.derivedFrom.length > 0 && <MemoryList of={memory.derivedFrom} />}
            {memory.sources.length + memory.derivedFrom.length === 0 && (
              <p className="muted">It cites nothing, and derives from nothing that this key may read.</p>
            )}
          </Card>
          {memory.family.relatives.length > 1 && <Lineage id={id} family={memory.family} />}
          <Card title="Versions">
            <MemoryList
              of={memory.versions}
              aside={(each) => (
                <span className="muted small">
                  <strong>Version {each.version}</strong>
                  {each.reason && (
                    <>
                      <br />
                      {each.reason}
                    </>
                  )}
                </span>
              )}
            />
          </Card>
        </div>
        <div className="stack">
          <Card title="Details">
            <Facts
              of={{
                Id: <code>{id}</code>,
                Origin: words(memory.origin) + (memory.writtenByModel ? ` by ${memory.writtenByModel}` : ""),
                Session: session && <Link to={`/sessions/${session.id}`}>{session.externalId ?? "Open"}</Link>,
                Speaker: memory.speaker,
                Category: memory.category,
                Tags: memory.tags.length > 0 && (
                  <span className="row">
                    {memory.tags.map((tag) => (
                      <Link key={tag} to={withQuery("/memories", { tag })}>
                        {tag}
                      </Link>
                    ))}
                  </span>
                ),
                Mentions: memory.entities.length > 0 && (
                  <EntityLinks names={memory.entities.slice(0, MOST_NAMES)} subject={memory.subject} />
                ),
                Happened: <Time at={memory.occurredAt} exact />,
                Recorded: <Time at={memory.createdAt} exact />,
                "Last used": memory.lastUsedAt && <Time at={memory.lastUsedAt} />,
                Expires: memory.expiresAt && <Time at={memory.expiresAt} exact />,
                Importance: `${percent(memory.importance)}, ${memory.pinned ? "pinned" : `${percent(memory.currentImportance)} after decay`}`,
                Confidence: percent(memory.confidence),
                Standing: percent(memory.standing),
              }}
            />
            {memory.metadata != null && <pre>{JSON.stringify(memory.metadata, null, 2)}</pre>}
          </Card>
          <Card title="Readers">
            {memory.readers ? (
              <Readers of={memory.readers} />
            ) : (
              <p className="muted">Shown to those who may change it, and to auditors.</p>
            )}
          </Card>
          {memory.promotions.length > 0 && (
            <Card title="Promotions">
              <ProposalList of={memory.promotions} />
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

function FactList({ of, subject }: { of: Whole["facts"]; subject: string | null }) {
  return (
    <Card title="Facts">
      <ul className="list">
        {of.map((fact) => (
          <li key={fact.id}>
            <div className="summary">
              <span className="text" dir="auto">
                {fact.text}
              </span>
              <div className="byline">
                <Badge of="ACCENT">{words(fact.category)}</Badge>
                <Triple of={fact} subject={subject} />
                <FactNotes of={fact} />
              </div>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Question({ memory }: { memory: Whole }) {
  const doubts = [
    memory.suspect && "It is suspect: it may rest on something that has been withdrawn.",
    memory.stale && "One of its sources has been revised.",
    memory.needsReview && "One of its sources has been erased.",
  ].filter(Boolean);
  if (!doubts.length) return null;
  return (
    <Notice tone={memory.suspect ? "SUSPECT" : undefined}>
      <p>{doubts.join(" ")}</p>
      {memory.canChange && memory.status === "ACTIVE" && <Answer id={memory.id} opens />}
    </Notice>
  );
}

function Lineage({ id, family }: { id: string; family: Relatives }) {
  const navigate = useNavigate();
  const drawing = useMemo(() => familyDrawing(family.relatives), [family]);
  const open = (node: string) =>
    drawing.nodes.some((each) => each.memory?.id === node) && navigate(`/memories/${node}`);
  return (
    <Card
      title="Lineage"
      actions={
        <Link to={`/graph/${id}`}>
          {family.omitted ? `Show ${counted(family.omitted, "more relative")}` : "Open in the graph"}
        </Link>
      }
    >
      <Canvas drawing={drawing} layout={inLayers} chosen={id} choose={open} still />
    </Card>
  );
}
