/** Corrections to the graph of entities. Each is a memory that states one fact, so retracting it takes it back. */

import type { Brief } from "../api/graphql";
import { sendOnce } from "../api/once";
import { type Relation, verb } from "../graph/relations";
import { useViewer } from "../shell/viewer";
import { Ask } from "../ui/Dialog";
import { Choice, Field, type Form, localTime } from "../ui/forms";
import { RememberOne } from "./writing";

interface Statement {
  content: string;
  fact: { head: string; relation: string; tail: string; ended?: boolean };
  subject: string | null | undefined;
}

function state(form: Form, { content, fact, subject }: Statement) {
  const memory = { content, facts: [fact], subject, space: form.text("space"), occurredAt: form.instant("at") };
  return sendOnce(RememberOne, (idempotencyKey) => ({ memory: { ...memory, idempotencyKey } }));
}

/** What is private is corrected in private. */
function Where({ beside = "shared" }: { beside?: string }) {
  const spaces = useViewer().writable.filter((name) => (name === "private") === (beside === "private"));
  return <Choice label="Space, whose readers will see it" name="space" names={spaces} defaultValue={beside} required />;
}

interface Naming {
  name: string;
  subject?: string;
}

export function Join({ name, subject }: Naming) {
  function run(form: Form) {
    const other = form.text("other").trim();
    const fact = { head: other, relation: "SAME_AS", tail: name };
    return state(form, { content: `${other} is another name for ${name}.`, fact, subject });
  }
  return (
    <Ask label="Join" title="Join it with another name" run={run}>
      <Field label="Its other name" name="other" required />
      <Where />
    </Ask>
  );
}

export function Part({ name, alias, subject }: Naming & { alias: string }) {
  const content = `${alias} and ${name} are not the same.`;
  const fact = { head: alias, relation: "DISTINCT_FROM", tail: name };
  return (
    <Ask label="Part" title="Part these names" run={(form) => state(form, { content, fact, subject })}>
      <p dir="auto">{content}</p>
      <Where />
    </Ask>
  );
}

/** Only a memory with the same subject can update another. */
export function End({ of }: { of: Relation & { validFrom: string; memory: Brief } }) {
  const fact = { head: of.head.name, relation: of.relation, tail: of.tail.name, ended: true };
  const content = `No longer so: ${fact.head} ${verb(fact.relation)} ${fact.tail}.`;
  const { subject, space } = of.memory;
  return (
    <Ask label="End" title="Mark this relation as ended" run={(form) => state(form, { content, fact, subject })}>
      <p dir="auto">{content}</p>
      <p className="muted small">It stays in the timeline. If it never held, retract it instead.</p>
      <Field label="When (now if empty)" name="at" type="datetime-local" step={1} min={localTime(of.validFrom)} />
      <Where beside={space.name} />
    </Ask>
  );
}
