import { useNavigate } from "react-router";
import { send } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { MOST_NODES, Relatives } from "../graph/drawing";
import { Linked, Reach } from "../graph/Reach";
import { useViewer } from "../shell/viewer";
import { Ask } from "../ui/Dialog";
import { memories, names } from "../ui/format";
import { Choice, Field, type Form, TextField } from "../ui/forms";
import { Notice } from "../ui/states";

export const Covered = graphql(
  `fragment Covered on Retraction {
    id retractedCount quarantinedCount restatedCount suspectCount exposureComplete
    exposedAgents { name }
    retracted { ...Linked }
    quarantined { ...Linked canChange }
    restated { id }
    suspects(first: 200) { ...Linked }
  }`,
  [Linked],
);
export type Covered = ResultOf<typeof Covered>;

export const FamilyQuery = graphql(
  `query Family($id: ID!, $limit: Int!) { memory(id: $id) { family(limit: $limit) { ...Relatives } } }`,
  [Relatives],
);
const OfMemory = graphql(
  `mutation Retract($id: ID!, $reason: String!, $correction: String, $dryRun: Boolean!) {
    retraction: retract(id: $id, reason: $reason, correction: $correction, dryRun: $dryRun) { ...Covered }
  }`,
  [Covered],
);
const OfSource = graphql(
  `mutation RetractSource($source: String!, $reason: String!, $dryRun: Boolean!) {
    retraction: retractSource(source: $source, reason: $reason, dryRun: $dryRun) { ...Covered }
  }`,
  [Covered],
);
const OfAgent = graphql(
  `mutation RetractAgent($agent: String!, $since: DateTime!, $until: DateTime, $reason: String!, $dryRun: Boolean!) {
    retraction: retractAgent(agent: $agent, since: $since, until: $until, reason: $reason, dryRun: $dryRun) { ...Covered }
  }`,
  [Covered],
);

/** The three rings, each with its count in all spaces and the memories that the viewer may read. */
export function ringsOf(of: Covered) {
  const restated = new Set(of.restated.map((each) => each.id));
  return [
    {
      name: "Declared or failed",
      meaning: "Quarantined: it derives from this, or failed a recheck.",
      fate: "QUARANTINED",
      count: of.quarantinedCount - of.restatedCount,
      shown: of.quarantined.filter((each) => !restated.has(each.id)),
    },
    {
      name: "Restated",
      meaning: "Quarantined: someone who knew the claim said it again.",
      fate: "QUARANTINED",
      count: of.restatedCount,
      shown: of.quarantined.filter((each) => restated.has(each.id)),
    },
    {
      name: "Exposed",
      meaning: "Suspect: written after reading it, and not rechecked yet.",
      fate: "SUSPECT",
      count: of.suspectCount,
      shown: of.suspects,
    },
  ] as const;
}

export function Coverage({ of, family, planned }: { of: Covered; family?: Relatives; planned?: boolean }) {
  const { retracted, quarantined, suspects, exposedAgents } = of;
  const reached = of.retractedCount + of.quarantinedCount + of.suspectCount;
  const unseen = reached - retracted.length - quarantined.length - suspects.length;
  return (
    <>
      <Notice>
        <p>
          <strong>
            {planned ? "This would retract" : "It retracts"} {memories(of.retractedCount)} and{" "}
            {planned ? "quarantine" : "quarantines"} {of.quarantinedCount}.
          </strong>{" "}
          {of.suspectCount > 0 && `It ${planned ? "would make" : "makes"} ${memories(of.suspectCount)} suspect. `}
          {exposedAgents.length ? `Already given to ${names(exposedAgents)}.` : "No agent was given any of them."}
          {!of.exposureComplete && " Some readers may be missing."}
          {unseen > 0 && ` Not shown: ${memories(unseen)}, hidden from this key or past the end of a long list.`}
        </p>
      </Notice>
      <div className="tiles">
        {ringsOf(of).map(({ name, count, fate, meaning }) => (
          <div key={name} className="card tile" data-tone={count ? fate : undefined}>
            <span>{name}</span>
            <strong>{count.toLocaleString("en")}</strong>
            <span className="muted small">{meaning}</span>
          </div>
        ))}
      </div>
      <Reach retracted={retracted} quarantined={quarantined} suspects={suspects} family={family} />
    </>
  );
}

/** A dialog's steps for one way to retract: the dry run, the real one, and the way to its page. */
function useSteps(retract: (form: Form, dryRun: boolean) => Promise<{ retraction: Covered }>, origin?: string) {
  const navigate = useNavigate();
  return {
    look: "danger" as const,
    run: (form: Form) => retract(form, false),
    done: ({ retraction }: { retraction: Covered }) => navigate(`/audit/retractions/${retraction.id}`),
    async preview(form: Form) {
      const { retraction } = await retract(form, true);
      const found = origin ? await send(FamilyQuery, { id: origin, limit: MOST_NODES }) : undefined;
      return <Coverage of={retraction} family={found?.memory?.family} planned />;
    },
  };
}

export function Retract({ id, title = "Retract this memory" }: { id: string; title?: string }) {
  const steps = useSteps(
    (form, dryRun) =>
      send(OfMemory, { id, reason: form.text("reason"), correction: form.optional("correction"), dryRun }),
    id,
  );
  return (
    <Ask label="Retract" title={title} {...steps}>
      <Field label="Reason" name="reason" required />
      <TextField label="A correction to take its place (optional)" name="correction" rows={1} />
    </Ask>
  );
}

export function RetractSource() {
  const steps = useSteps((form, dryRun) =>
    send(OfSource, { source: form.text("source"), reason: form.text("reason"), dryRun }),
  );
  return (
    <Ask label="Retract a source" {...steps}>
      <Field label="The URL, document or tool call" name="source" required />
      <Field label="Reason" name="reason" required />
    </Ask>
  );
}

export function RetractAgent() {
  const steps = useSteps((form, dryRun) =>
    send(OfAgent, {
      agent: form.text("agent"),
      since: form.instant("since") ?? "",
      until: form.instant("until"),
      reason: form.text("reason"),
      dryRun,
    }),
  );
  return (
    <Ask label="Retract an agent’s writes" {...steps}>
      <div className="filters">
        <Choice label="Agent" name="agent" names={useViewer().agents} />
        <Field label="From" name="since" type="datetime-local" required />
        <Field label="Until (now if empty)" name="until" type="datetime-local" />
      </div>
      <Field label="Reason" name="reason" required />
    </Ask>
  );
}
