import { useNavigate } from "react-router";
import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { sendOnce } from "../api/once";
import { Act, Ask } from "../ui/Dialog";
import { memories } from "../ui/format";
import { type Form, TextField } from "../ui/forms";
import { correctOrPropose } from "./proposal";

const Correct = graphql(
  `mutation CorrectSuspect($id: ID!, $correction: String!, $key: String!) {
    answerRecheck(id: $id, stillHolds: false, correction: $correction, idempotencyKey: $key) { id }
  }`,
);
const AnswerSome = graphql(
  `mutation AnswerSome($ids: [ID!]!, $stillHolds: Boolean!, $key: String!) {
    answerRechecks(ids: $ids, stillHolds: $stillHolds, onlyOpen: true, idempotencyKey: $key) { ...Brief stale needsReview }
  }`,
  [Brief],
);
const QuarantineAll = graphql(
  `mutation QuarantineAll($id: ID!, $withinReach: Boolean!, $key: String!) {
    quarantineSuspects(retractionId: $id, withinReach: $withinReach, idempotencyKey: $key) { id }
  }`,
);
const AskAll = graphql(`mutation AskAll($id: ID!) { askWithinReach(retractionId: $id) { id } }`);

/** Returns those that it skipped, since they had been settled the other way meanwhile. */
async function answer(ids: string[], stillHolds: boolean): Promise<Brief[]> {
  const { answerRechecks: found } = await sendOnce(AnswerSome, (key) => ({ ids, stillHolds, key }));
  const active = found.filter((each) => each.status === "ACTIVE");
  // The server accepts a yes that it does not believe, and the memory stays in question.
  if (stillHolds && active.some((each) => each.suspect || each.stale || each.needsReview))
    throw new Error(
      "The answer is recorded, but clears nothing: this agent’s trust is below 50%, or its writes have been retracted. Another curator must answer.",
    );
  return found.filter((each) => each.status === "SUPERSEDED" || (each.status === "ACTIVE") !== stillHolds);
}

async function answerOne(id: string, stillHolds: boolean): Promise<undefined> {
  const [skipped] = await answer([id], stillHolds);
  const fate = skipped?.status === "ACTIVE" ? "found to hold" : skipped?.status.toLowerCase();
  if (fate) throw new Error(`Nothing was changed: it has been ${fate} meanwhile.`);
}

/** Yes or no to one memory. A no may come with a correction, which `opens` then shows. */
export function Answer({ id, opens, drafted }: { id: string; opens?: boolean; drafted?: string }) {
  const navigate = useNavigate();
  function deny(form: Form) {
    const correction = form.text("correction");
    const withdraw = () => answerOne(id, false);
    async function directly() {
      const { answerRecheck } = await sendOnce(Correct, (key) => ({ id, correction, key }));
      return opens ? `/memories/${answerRecheck.id}` : undefined;
    }
    return correction ? correctOrPropose({ id, content: correction, directly, withdraw }) : withdraw();
  }
  return (
    <span className="row">
      <Act label="It still holds" run={() => answerOne(id, true)} />
      <Ask label="It no longer holds" run={deny} done={(address) => address && navigate(address)}>
        <p>It is quarantined with all that derives from it, and its own readers are asked next.</p>
        <TextField
          label="A correction to take its place (optional)"
          name="correction"
          rows={2}
          defaultValue={drafted}
        />
      </Ask>
    </span>
  );
}

export function AnswerAll({ ids, done }: { ids: string[]; done: (skipped: Brief[]) => void }) {
  return (
    <>
      <Ask label="They still hold" run={() => answer(ids, true)} done={done}>
        <p>This clears {memories(ids.length)}, and whatever was in doubt only through them.</p>
      </Ask>
      <Ask label="They no longer hold" run={() => answer(ids, false)} done={done}>
        <p>This quarantines {memories(ids.length)} with all that derives from them. Their readers are asked next.</p>
      </Ask>
    </>
  );
}

export function AskWithinReach({ id, count }: { id: string; count: number }) {
  return (
    <Ask label="Ask about all" run={() => send(AskAll, { id })}>
      <p>This makes {memories(count)} suspect, in every space, until their authors have answered for each.</p>
    </Ask>
  );
}

export function QuarantineSuspects(props: { id: string; count: number; withinReach?: boolean }) {
  const { id, count, withinReach = false } = props;
  return (
    <Ask
      label={withinReach ? "Quarantine with the suspects" : "Quarantine all suspects"}
      look="danger"
      run={() => sendOnce(QuarantineAll, (key) => ({ id, withinReach, key }))}
    >
      <p>
        This quarantines {memories(count)} without asking anyone, in every space, those that this key cannot read
        included. Some may be sound. Each can be released, and undoing the retraction frees them all.
      </p>
    </Ask>
  );
}
