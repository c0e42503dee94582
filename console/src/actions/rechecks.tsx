import { useNavigate } from "react-router";
import { send } from "../api/client";
import { graphql } from "../api/graphql";
import { Act, Ask } from "../ui/Dialog";
import { memories } from "../ui/format";
import { type Form, TextField } from "../ui/forms";
import { correctOrPropose } from "./proposal";

const AnswerOne = graphql(
  `mutation AnswerOne($id: ID!, $correction: String) {
    answerRecheck(id: $id, stillHolds: false, correction: $correction) { id }
  }`,
);
const AnswerSome = graphql(
  `mutation AnswerSome($ids: [ID!]!, $stillHolds: Boolean!) {
    answerRechecks(ids: $ids, stillHolds: $stillHolds) { suspect stale needsReview }
  }`,
);
const QuarantineAll = graphql(`mutation QuarantineAll($id: ID!) { quarantineSuspects(retractionId: $id) { id } }`);

/** The server accepts a yes that it does not believe, and the memory stays in question. */
async function confirm(ids: string[]) {
  const { answerRechecks } = await send(AnswerSome, { ids, stillHolds: true });
  if (answerRechecks.some((each) => each.suspect || each.stale || each.needsReview))
    throw new Error(
      "The answer is recorded, but clears nothing: this agent’s trust is below 50%, or its writes have been retracted. Another curator must answer.",
    );
}

/** Yes or no to one memory. A no may come with a correction, which `opens` then shows. */
export function Answer({ id, opens }: { id: string; opens?: boolean }) {
  const navigate = useNavigate();
  function deny(form: Form) {
    const correction = form.optional("correction");
    async function directly() {
      const { answerRecheck } = await send(AnswerOne, { id, correction });
      return opens && answerRecheck.id !== id ? `/memories/${answerRecheck.id}` : undefined;
    }
    return correctOrPropose({ id, content: correction, directly, withdraw: () => send(AnswerOne, { id }) });
  }
  return (
    <span className="row">
      <Act label="It still holds" run={() => confirm([id])} />
      <Ask label="It no longer holds" run={deny} done={(address) => address && navigate(address)}>
        <p>It is quarantined with all that derives from it, and its own readers are asked next.</p>
        <TextField label="A correction to take its place (optional)" name="correction" rows={2} />
      </Ask>
    </span>
  );
}

export function AnswerAll({ ids }: { ids: string[] }) {
  return (
    <>
      <Ask label="They still hold" run={() => confirm(ids)}>
        <p>This clears {memories(ids.length)}, and whatever was suspect only through them.</p>
      </Ask>
      <Ask label="They no longer hold" run={() => send(AnswerSome, { ids, stillHolds: false })}>
        <p>This quarantines {memories(ids.length)} with all that derives from them. Their readers are asked next.</p>
      </Ask>
    </>
  );
}

export function QuarantineSuspects({ id, count }: { id: string; count: number }) {
  return (
    <Ask label="Quarantine all suspects" look="danger" run={() => send(QuarantineAll, { id })}>
      <p>
        This quarantines {memories(count)} without asking anyone, in every space, those that this key cannot read
        included. Some may be sound. Each can be released, and undoing the retraction frees them all.
      </p>
    </Ask>
  );
}
