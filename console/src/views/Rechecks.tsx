import { useState } from "react";
import { Answer, AnswerAll } from "../actions/rechecks";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { KEEPERS } from "../shell/viewer";
import { Outcome } from "../ui/Dialog";
import { counted, memories, shortened } from "../ui/format";
import { Badge, Card, WhoMay } from "../ui/layout";
import { MemoryLink, MemoryList, Summary } from "../ui/memory";
import { Notice } from "../ui/states";

/** One call answers at most 200. */
export const Awaiting = graphql(
  `fragment Awaiting on Retraction {
    awaited { agent { name } rechecks overdue }
    rechecks(first: 200) { memory { ...Brief canChange } because { id content suspect } draft { stillHolds reason correction } }
  }`,
  [Brief],
);

type Awaiting = ResultOf<typeof Awaiting>;

export function Rechecks({ of }: { of: Awaiting }) {
  const [ticked, setTicked] = useState<Brief[]>([]);
  const [skipped, setSkipped] = useState<Brief[]>([]);
  const settled = ticked.filter(({ id }) => !of.rechecks.some(({ memory }) => memory.id === id));
  function answered(skipped: Brief[]) {
    setTicked([]);
    setSkipped(skipped);
  }
  return (
    <>
      {settled.length > 0 && (
        <Notice>
          <div className="summary">
            <strong>Settled since you chose them, and so left out of your answer:</strong>
            {settled.map((memory) => (
              <MemoryLink key={memory.id} memory={memory} length={100} bylined />
            ))}
          </div>
        </Notice>
      )}
      {of.awaited.length > 0 && <Open of={of} ticked={ticked} setTicked={setTicked} answered={answered} />}
      {skipped.length > 0 && (
        <Outcome title={`Skipped ${memories(skipped.length)}`} close={() => setSkipped([])}>
          <p>These were settled meanwhile, and stay as they are. The others have your answer.</p>
          <MemoryList of={skipped} />
        </Outcome>
      )}
    </>
  );
}

interface OpenProps {
  of: Awaiting;
  ticked: Brief[];
  setTicked: (memories: Brief[]) => void;
  answered: (skipped: Brief[]) => void;
}

function Open({ of: { awaited, rechecks }, ticked, setTicked, answered }: OpenProps) {
  const answerable = rechecks.map(({ memory }) => memory).filter((memory) => memory.canChange);
  const chosen = answerable.filter(({ id }) => ticked.some((each) => each.id === id));
  const unseen = awaited.reduce((total, each) => total + each.rechecks, 0) - rechecks.length;
  const tick = (memory: Brief, on: boolean) =>
    setTicked(on ? [...chosen, memory] : chosen.filter((each) => each !== memory));
  const actions = (
    <>
      {chosen.length > 0 && <AnswerAll ids={chosen.map(({ id }) => id)} done={answered} />}
      {answerable.length > 1 && (
        <button type="button" onClick={() => setTicked(chosen.length < answerable.length ? answerable : [])}>
          {chosen.length < answerable.length ? "Choose all" : "Choose none"}
        </button>
      )}
    </>
  );
  return (
    <Card title="Yet to answer" actions={actions}>
      <p className="row">
        {awaited.map(({ agent, rechecks, overdue }) => (
          <Badge key={agent.name} of={overdue ? "FAILURE" : "SUSPECT"}>
            {agent.name}: {counted(rechecks, "recheck")}
            {overdue > 0 && `, ${overdue} left to a curator`}
          </Badge>
        ))}
      </p>
      {rechecks.length > 0 && (
        <ul className="list rechecks">
          {rechecks.map(({ memory, because, draft }) => (
            <li key={memory.id}>
              {memory.canChange && (
                <input
                  type="checkbox"
                  aria-label={`Choose: ${shortened(memory.content, 80)}`}
                  checked={chosen.includes(memory)}
                  onChange={(event) => tick(memory, event.target.checked)}
                />
              )}
              <div className="summary">
                <Summary memory={memory} />
                {because.map((cause) => (
                  <span key={cause.id} className="muted small">
                    Because of <MemoryLink memory={cause} length={100} />
                  </span>
                ))}
                {draft && (
                  <span className="muted small">
                    The model suggests that it {draft.stillHolds ? "still holds" : "no longer holds"}:{" "}
                    <bdi>{draft.reason}</bdi>
                  </span>
                )}
              </div>
              {memory.canChange && <Answer id={memory.id} drafted={draft?.correction ?? undefined} />}
            </li>
          ))}
        </ul>
      )}
      {answerable.length < rechecks.length && <WhoMay>{KEEPERS} may answer for it.</WhoMay>}
      {unseen > 0 && (
        <p className="muted small">Not shown: {counted(unseen, "recheck")}, hidden from this key or later in line.</p>
      )}
    </Card>
  );
}
