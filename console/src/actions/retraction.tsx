import type { TadaDocumentNode } from "gql.tada";
import { useNavigate } from "react-router";
import { send } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { usePages } from "../api/hooks";
import { sendOnce } from "../api/once";
import { MOST_NODES, Relatives } from "../graph/drawing";
import { useViewer } from "../shell/viewer";
import { Ask } from "../ui/Dialog";
import { Choice, Field, type Form, TextField } from "../ui/forms";
import { Highlighted, MemoryList } from "../ui/memory";
import { Notice, Paged } from "../ui/states";
import { Coverage, Covered, type Part, PlannedLists, ReachPage } from "./coverage";
import { correctOrPropose } from "./proposal";

export const FamilyQuery = graphql(
  `query Family($id: ID!, $limit: Int!) { memory(id: $id) { family(limit: $limit) { ...Relatives } } }`,
  [Relatives],
);
const OfMemory = graphql(
  `mutation Retract($id: ID!, $reason: String!, $correction: String, $dryRun: Boolean! = false, $key: String) {
    retraction: retract(id: $id, reason: $reason, correction: $correction, dryRun: $dryRun, idempotencyKey: $key) { ...Covered }
  }`,
  [Covered],
);
const ListOfMemory = graphql(
  `mutation ListOfMemory($id: ID!, $reason: String!, $part: RetractionPart!, $after: String) {
    retraction: retract(id: $id, reason: $reason, dryRun: true) { reached(part: $part, first: 200, after: $after) { ...ReachPage } }
  }`,
  [ReachPage],
);
const OfFact = graphql(
  `mutation RetractFact($id: ID!, $reason: String!, $dryRun: Boolean! = false, $key: String) {
    retraction: retractFact(id: $id, reason: $reason, dryRun: $dryRun, idempotencyKey: $key) { ...Covered }
  }`,
  [Covered],
);
const ListOfFact = graphql(
  `mutation ListOfFact($id: ID!, $reason: String!, $part: RetractionPart!, $after: String) {
    retraction: retractFact(id: $id, reason: $reason, dryRun: true) { reached(part: $part, first: 200, after: $after) { ...ReachPage } }
  }`,
  [ReachPage],
);
const OfSource = graphql(
  `mutation RetractSource($source: String!, $wholeSite: Boolean!, $reason: String!, $dryRun: Boolean! = false, $key: String) {
    retraction: retractSource(source: $source, wholeSite: $wholeSite, reason: $reason, dryRun: $dryRun, idempotencyKey: $key) { ...Covered }
  }`,
  [Covered],
);
const ListOfSource = graphql(
  `mutation ListOfSource($source: String!, $wholeSite: Boolean!, $reason: String!, $part: RetractionPart!, $after: String) {
    retraction: retractSource(source: $source, wholeSite: $wholeSite, reason: $reason, dryRun: true) {
      reached(part: $part, first: 200, after: $after) { ...ReachPage }
    }
  }`,
  [ReachPage],
);
const OfAgent = graphql(
  `mutation RetractAgent($agent: String!, $since: DateTime!, $until: DateTime, $reason: String!, $dryRun: Boolean! = false, $key: String) {
    retraction: retractAgent(agent: $agent, since: $since, until: $until, reason: $reason, dryRun: $dryRun, idempotencyKey: $key) { ...Covered }
  }`,
  [Covered],
);
const ListOfAgent = graphql(
  `mutation ListOfAgent($agent: String!, $since: DateTime!, $until: DateTime, $reason: String!, $part: RetractionPart!, $after: String) {
    retraction: retractAgent(agent: $agent, since: $since, until: $until, reason: $reason, dryRun: true) {
      reached(part: $part, first: 200, after: $after) { ...ReachPage }
    }
  }`,
  [ReachPage],
);

type Retracting<Target> = TadaDocumentNode<{ retraction: Covered }, Target & { dryRun?: boolean; key?: string }>;
type Listing<Target> = TadaDocumentNode<
  { retraction: { reached: ResultOf<typeof ReachPage> } },
  Target & { part: Part; after?: string | null }
>;

function PlannedList<Target>({ listing, target, part }: { listing: Listing<Target>; target: Target; part: Part }) {
  return (
    <Paged
      pages={usePages(listing, { ...target, part }, (result) => result.retraction.reached)}
      empty="None that this key may read."
    >
      {(nodes) => <MemoryList of={nodes} />}
    </Paged>
  );
}

/** Returns the address of its page. */
async function retract<Target>(retracting: Retracting<Target>, target: Target) {
  const { retraction } = await sendOnce(retracting, (key) => ({ ...target, key }));
  return `/audit/retractions/${retraction.id}`;
}

/** A dialog's steps for one way to retract: the dry run, the real one, and the way to its page. */
function useSteps<Target>(
  retracting: Retracting<NoInfer<Target>>,
  listing: Listing<NoInfer<Target>>,
  targetOf: (form: Form) => Target,
  origin?: string,
) {
  return {
    look: "danger" as const,
    run: (form: Form) => retract(retracting, targetOf(form)),
    done: useNavigate() as (address: string) => unknown,
    async preview(form: Form) {
      const target = targetOf(form);
      const { retraction } = await send(retracting, { ...target, dryRun: true });
      const found = origin ? await send(FamilyQuery, { id: origin, limit: MOST_NODES }) : undefined;
      return (
        <>
          <Coverage of={retraction} family={found?.memory?.family} planned />
          <PlannedLists
            of={retraction}
            list={(part) => <PlannedList listing={listing} target={target} part={part} />}
          />
        </>
      );
    },
  };
}

export function Retract({ id }: { id: string }) {
  const targetOf = (form: Form) => ({ id, reason: form.text("reason") });
  const steps = useSteps(OfMemory, ListOfMemory, targetOf, id);
  function run(form: Form) {
    const correction = form.optional("correction");
    const directly = () => retract(OfMemory, { ...targetOf(form), correction });
    return correctOrPropose({ id, content: correction, directly, withdraw: () => steps.run(form) });
  }
  return (
    <Ask label="Retract" title="Retract this memory" {...steps} run={run}>
      <Field label="Reason" name="reason" required />
      <TextField label="A correction to take its place (optional)" name="correction" rows={1} />
    </Ask>
  );
}

export function RetractFact({ fact: { id, text } }: { fact: { id: string; text: string } }) {
  const steps = useSteps(OfFact, ListOfFact, (form: Form) => ({ id, reason: form.text("reason") }));
  return (
    <Ask label="Retract" title="Retract this fact" {...steps}>
      <Highlighted part={text} within={text} />
      <p>Each memory that surely tells it is retracted, and the rest of its text stays as a new version.</p>
      <Field label="Reason" name="reason" required />
    </Ask>
  );
}

const BARE_HOST = /^[\p{L}\p{N}_-]+(\.[\p{L}\p{N}_-]+)+$/u;

export function RetractSource() {
  function targetOf(form: Form) {
    const source = form.text("source").trim();
    return { source, wholeSite: form.checked("site") || BARE_HOST.test(source), reason: form.text("reason") };
  }
  const steps = useSteps(OfSource, ListOfSource, targetOf);
  const preview = async (form: Form) => (
    <>
      <Notice tone="ACCENT">
        <p>
          {targetOf(form).wholeSite
            ? "It takes every page of this site and of its subdomains, now and from now on."
            : "It takes only what cites exactly this, now and from now on."}
        </p>
      </Notice>
      {await steps.preview(form)}
    </>
  );
  return (
    <Ask label="Retract a source" {...steps} preview={preview}>
      <Field
        label="The URL, document or tool call"
        name="source"
        placeholder="A citation, or a site such as example.com"
        required
      />
      <Field label="Any page of its site" name="site" type="checkbox" />
      <Field label="Reason" name="reason" required />
    </Ask>
  );
}

export function RetractAgent() {
  const steps = useSteps(OfAgent, ListOfAgent, (form: Form) => ({
    agent: form.text("agent"),
    since: form.instant("since") ?? "",
    until: form.instant("until"),
    reason: form.text("reason"),
  }));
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
