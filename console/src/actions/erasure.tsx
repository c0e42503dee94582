import { useState } from "react";
import { send } from "../api/client";
import { Brief, graphql, type ResultOf, STATUSES } from "../api/graphql";
import { cache, refresh } from "../api/hooks";
import { sendOnce } from "../api/once";
import { MOST_NODES, Relatives } from "../graph/drawing";
import { Linked, Reach } from "../graph/Reach";
import { useViewer } from "../shell/viewer";
import { Ask, Outcome } from "../ui/Dialog";
import { memories } from "../ui/format";
import { Field, type Form } from "../ui/forms";
import { Card, Facts } from "../ui/layout";
import { Highlighted, MemoryList } from "../ui/memory";
import { Notice } from "../ui/states";

const Receipt = graphql(
  `fragment Receipt on Erasure { id erasedCount erasedIds reviewCount objectsPending stillOnDisk forReview { ...Linked } }`,
  [Linked],
);
type Receipt = ResultOf<typeof Receipt>;

const OfMemory = graphql(
  `mutation Forget($id: ID!, $withDerived: Boolean!, $dryRun: Boolean!, $key: String!) {
    erasure: forget(ids: [$id], withDerived: $withDerived, dryRun: $dryRun, idempotencyKey: $key) { ...Receipt }
  }`,
  [Receipt],
);
const OfSubject = graphql(
  `mutation EraseSubject($subject: String!, $withDerived: Boolean!, $dryRun: Boolean!, $key: String!) {
    erasure: eraseSubject(subject: $subject, withDerived: $withDerived, dryRun: $dryRun, idempotencyKey: $key) { ...Receipt }
  }`,
  [Receipt],
);
const OfFact = graphql(
  `mutation ForgetFact($id: ID!, $dryRun: Boolean! = false, $key: String) {
    erasure: forgetFact(id: $id, dryRun: $dryRun, idempotencyKey: $key) { ...Receipt forReview { ...Brief } }
  }`,
  [Receipt, Brief],
);
const Telling = graphql(`query Telling($id: ID!) { memory(id: $id) { ...Brief } }`, [Brief]);
const NearMemory = graphql(
  `query NearMemory($id: ID!, $limit: Int!) { memory(id: $id) { versions { ...Linked } family(limit: $limit) { ...Relatives } } }`,
  [Linked, Relatives],
);
const NearSubject = graphql(
  `query NearSubject($subject: String!, $statuses: [Status!]) {
    memories(filter: { subject: $subject, statuses: $statuses }, first: 1000) { nodes { ...Linked } }
  }`,
  [Linked],
);

export const HoldingsQuery = graphql(
  `query Holdings($subject: String!) { holdings(subject: $subject) { memoryCount privateCount sessionCount } }`,
);

export const NO_SUBJECT = "There is no such subject. Its identifier must match exactly, with its case and its spaces.";
export const isUnknown = (held: ResultOf<typeof HoldingsQuery>["holdings"]) =>
  held.memoryCount + held.sessionCount === 0;

type Options = { withDerived: boolean; dryRun: boolean };

interface Props {
  title: string;
  erase: (options: Options) => Promise<{ erasure: Receipt }>;
  /** The memories among which the erased ones are, since a dry run gives only their ids. */
  near: () => Promise<{ candidates: Linked[]; family?: Relatives }>;
  done: () => unknown;
}

function Erase({ title, erase, near, done }: Props) {
  const { isAdmin } = useViewer();
  const [receipt, setReceipt] = useState<Receipt>();
  const run = (form: Form, dryRun = false) => erase({ withDerived: form.checked("derived"), dryRun });
  async function preview(form: Form) {
    const [{ erasure }, { candidates, family }] = await Promise.all([run(form, true), near()]);
    const ids = new Set(erasure.erasedIds);
    const erased = candidates.filter((each) => ids.has(each.id));
    const undrawn = erasure.erasedCount - new Set(erased.map((each) => each.id)).size;
    return (
      <>
        <Notice tone="ERASED">
          <p>
            <strong>This would erase {memories(erasure.erasedCount)} for good.</strong>
            {erasure.reviewCount > 0 &&
              ` ${memories(erasure.reviewCount)} that agents wrote from it would stay, marked for review.`}
            {undrawn > 0 && ` The graph leaves out ${undrawn}.`}
          </p>
        </Notice>
        <Reach erased={erased} keptForReview={erasure.forReview} family={family} />
      </>
    );
  }
  return (
    <>
      <Ask
        label="Erase"
        title={title}
        look="danger"
        run={run}
        preview={preview}
        done={({ erasure }) => setReceipt(erasure)}
        leaves
      >
        <p>Versions, promoted copies and summaries go too. This cannot be undone.</p>
        {isAdmin && <Field label="Also erase what agents wrote from it" name="derived" type="checkbox" />}
      </Ask>
      {receipt && <Erased receipt={receipt} done={done} />}
    </>
  );
}

function Erased({ receipt, done }: { receipt: Receipt; done: () => unknown }) {
  async function leave() {
    await done();
    cache.removeQueries({ type: "inactive" }); // What was erased must not show again from the cache.
    await refresh();
  }
  return (
    <Outcome title="Erased" close={leave}>
      <Facts
        of={{
          Receipt: <code>{receipt.id}</code>,
          Erased: memories(receipt.erasedCount),
          "Kept for review": memories(receipt.reviewCount),
        }}
      />
      {receipt.stillOnDisk.map((place) => (
        <p key={place} className="muted">
          {place}
        </p>
      ))}
      {receipt.objectsPending && (
        <Notice>
          <p>The object store was out of reach. Its part goes with the next sweep.</p>
        </Notice>
      )}
    </Outcome>
  );
}

const MOST_LISTED = 20;

export function ForgetFact({ fact: { id, text } }: { fact: { id: string; text: string } }) {
  const [receipt, setReceipt] = useState<Receipt>();
  async function preview() {
    const { erasure } = await send(OfFact, { id, dryRun: true });
    const found = await Promise.all(erasure.erasedIds.slice(0, MOST_LISTED).map((id) => send(Telling, { id })));
    const taken = found.flatMap((each) => each.memory ?? []);
    return (
      <>
        <Notice tone="ERASED">
          <p>
            <strong>This would erase it from {memories(erasure.erasedCount)} for good.</strong>
            {erasure.erasedCount > taken.length && ` The list leaves out ${erasure.erasedCount - taken.length}.`}
            {erasure.reviewCount > 0 && ` ${memories(erasure.reviewCount)} that may tell it too would stay.`}
          </p>
        </Notice>
        <Card title="Taken from">
          <MemoryList of={taken} />
        </Card>
        {erasure.forReview.length > 0 && (
          <Card title="Doubtful, and staying">
            <MemoryList of={erasure.forReview} />
          </Card>
        )}
      </>
    );
  }
  return (
    <>
      <Ask
        label="Forget"
        title="Forget this fact"
        look="danger"
        run={() => sendOnce(OfFact, (key) => ({ id, key }))}
        preview={preview}
        done={({ erasure }) => setReceipt(erasure)}
        leaves
      >
        <Highlighted part={text} within={text} />
        <p>The rest of each text stays, without its earlier versions. This cannot be undone.</p>
      </Ask>
      {receipt && <Erased receipt={receipt} done={() => setReceipt(undefined)} />}
    </>
  );
}

export function Forget({ id, done }: { id: string; done: () => unknown }) {
  async function near() {
    const { memory } = await send(NearMemory, { id, limit: MOST_NODES });
    const readable = memory?.family.relatives.flatMap((each) => each.memory ?? []) ?? [];
    const relatives = readable.map((each) => ({ ...each, derivedFrom: [], exposedTo: [], recheckedAgainst: [] }));
    return { candidates: [...relatives, ...(memory?.versions ?? [])], family: memory?.family };
  }
  return (
    <Erase
      title="Erase this memory"
      erase={(options) => sendOnce(OfMemory, (key) => ({ id, key, ...options }))}
      near={near}
      done={done}
    />
  );
}

export function EraseSubject({ subject, done }: { subject: string; done: () => unknown }) {
  const near = async () => ({ candidates: (await send(NearSubject, { subject, statuses: STATUSES })).memories.nodes });
  async function erase(options: Options) {
    const result = await sendOnce(OfSubject, (key) => ({ subject, key, ...options }));
    const findsNothing = options.dryRun && result.erasure.erasedCount === 0;
    if (findsNothing && isUnknown((await send(HoldingsQuery, { subject })).holdings)) throw new Error(NO_SUBJECT);
    return result;
  }
  return <Erase title={`Erase all about ${subject}`} erase={erase} near={near} done={done} />;
}
