/** The changes that add to memory, and destroy nothing. */

import type { VariablesOf } from "gql.tada";
import { useNavigate } from "react-router";
import { send } from "../api/client";
import { type Brief, graphql, KINDS } from "../api/graphql";
import { sendOnce } from "../api/once";
import { useViewer } from "../shell/viewer";
import { Act, Ask } from "../ui/Dialog";
import { Choice, Field, type Form, TextField } from "../ui/forms";
import { correctOrPropose } from "./proposal";

export const RememberOne = graphql(`mutation Remember($memory: MemoryInput!) { remember(memories: [$memory]) { id } }`);
const ReviseOne = graphql(
  `mutation Revise($id: ID!, $content: String!, $reason: String, $key: String!) {
    revise(id: $id, content: $content, reason: $reason, idempotencyKey: $key) { id }
  }`,
);
const CorrectOne = graphql(
  `mutation Correct($id: ID!, $line: String!, $text: String!, $key: String!) {
    correctProfile(id: $id, line: $line, text: $text, idempotencyKey: $key) { id }
  }`,
);
const PromoteOne = graphql(`
  mutation Promote($id: ID!, $space: String!, $kind: Kind!, $content: String, $publish: [PublishedPart!], $dropSubject: Boolean!, $key: String!) {
    promote(id: $id, space: $space, kind: $kind, content: $content, publish: $publish, dropSubject: $dropSubject, idempotencyKey: $key) { id }
  }
`);
const MarkOne = graphql(`
  mutation Mark($id: ID!, $pinned: Boolean, $stale: Boolean, $needsReview: Boolean) {
    mark(id: $id, pinned: $pinned, stale: $stale, needsReview: $needsReview) { id }
  }
`);
const ArchiveOne = graphql(`mutation Archive($id: ID!) { archive(ids: [$id]) }`);
const Report = graphql(
  `mutation Report($id: ID!, $outcome: Outcome!, $key: String!) { reportOutcome(id: $id, outcome: $outcome, idempotencyKey: $key) { id } }`,
);
const Dismiss = graphql(
  `mutation Dismiss($id: ID!, $other: ID!, $key: String!) { dismissConflict(id: $id, other: $other, idempotencyKey: $key) { id } }`,
);

const LASTING = KINDS.filter((kind) => kind !== "WORKING" && kind !== "PERCEPTUAL");
const OUTCOMES = ["SUCCESS", "FAILURE"] as const;

export function Remember() {
  const navigate = useNavigate();
  const run = (form: Form) => {
    const [content, space, subject] = [form.text("content"), form.text("space"), form.text("subject").trim() || null];
    const sources = form.optional("source") ? [form.text("source")] : [];
    const memory = { content, space, subject, sources, kind: form.oneOf("kind", KINDS) };
    return sendOnce(RememberOne, (idempotencyKey) => ({ memory: { ...memory, idempotencyKey } }));
  };
  return (
    <Ask
      label="Remember"
      title="Write a memory"
      look="primary"
      run={run}
      done={({ remember }) => navigate(`/memories/${remember[0]?.id}`)}
    >
      <TextField label="Text" name="content" required />
      <Choice label="Kind" name="kind" values={LASTING} defaultValue="SEMANTIC" />
      <Choice label="Space" name="space" names={useViewer().writable} defaultValue="private" />
      <Field label="Subject (optional)" name="subject" />
      <Field label="Source (optional)" name="source" />
    </Ask>
  );
}

function newText(form: Form, name: string): string {
  if (!form.changed(name)) throw new Error("The text is the same, so nothing was changed.");
  return form.text(name);
}

export function Revise({ memory }: { memory: Brief }) {
  const navigate = useNavigate();
  function run(form: Form) {
    const revision = { id: memory.id, content: newText(form, "content"), reason: form.optional("reason") };
    const directly = async () => `/memories/${(await sendOnce(ReviseOne, (key) => ({ ...revision, key }))).revise.id}`;
    return correctOrPropose({ ...revision, directly });
  }
  return (
    <Ask label="Revise" title="Write a new version" run={run} done={(address) => navigate(address)}>
      <TextField label="Text" name="content" defaultValue={memory.content} rows={6} required />
      <Field label="Reason (optional)" name="reason" />
    </Ask>
  );
}

export function CorrectLine({ memory: { id, content }, line }: { memory: Brief; line: string }) {
  const navigate = useNavigate();
  function run(form: Form) {
    const text = newText(form, "text");
    const directly = () => sendOnce(CorrectOne, (key) => ({ id, line, text, key })).then(() => undefined);
    return correctOrPropose({ id, content: content.replace(line, () => text), directly });
  }
  return (
    <Ask label="Correct" title="Correct this line" run={run} done={(address) => address && navigate(address)}>
      <TextField label="What it should say" name="text" defaultValue={line} required />
      <p className="muted small">
        Each memory that surely tells it gets a new version, in which only this line differs.
      </p>
    </Ask>
  );
}

export function Promote({ memory }: { memory: Brief }) {
  const navigate = useNavigate();
  const spaces = useViewer().writable.filter((name) => name !== "private" && name !== memory.space.name);
  const run = (form: Form) =>
    sendOnce(PromoteOne, (key) => ({
      key,
      id: memory.id,
      space: form.text("space"),
      kind: form.oneOf("kind", KINDS) ?? "SEMANTIC",
      content: form.optional("content"),
      publish: form.checked("sources") ? ["SOURCES" as const] : [],
      dropSubject: form.checked("general"),
    }));
  return (
    spaces.length > 0 && (
      <Ask
        label="Promote"
        title="Propose it for a common space"
        run={run}
        done={({ promote }) => navigate(`/review/${promote.id}`)}
      >
        <Choice label="Space" name="space" names={spaces} />
        <Choice
          label="Kind"
          name="kind"
          values={LASTING}
          defaultValue={LASTING.find((kind) => kind === memory.kind) ?? "SEMANTIC"}
        />
        <TextField label="A rewrite to publish instead (optional)" name="content" />
        <Field label="Publish its sources too" name="sources" type="checkbox" />
        {memory.subject && <Field label="Leave out its subject, for a general lesson" name="general" type="checkbox" />}
      </Ask>
    )
  );
}

export function ReportOutcome({ id }: { id: string }) {
  return (
    <Ask
      label="Report outcome"
      run={(form) => sendOnce(Report, (key) => ({ id, key, outcome: form.oneOf("outcome", OUTCOMES) ?? "SUCCESS" }))}
    >
      <Choice label="How acting on it went" name="outcome" values={OUTCOMES} />
    </Ask>
  );
}

export function Mark({ label, ...marks }: { label: string } & VariablesOf<typeof MarkOne>) {
  return <Act label={label} run={() => send(MarkOne, marks)} />;
}

export function Archive({ id }: { id: string }) {
  return (
    <Ask label="Archive" run={() => send(ArchiveOne, { id })}>
      <p>Its text moves to the cold store. Recall still finds it, and it turns hot again when it is used.</p>
    </Ask>
  );
}

export function DismissConflict(pair: { id: string; other: string }) {
  return <Act label="Both stand" run={() => sendOnce(Dismiss, (key) => ({ ...pair, key }))} />;
}
