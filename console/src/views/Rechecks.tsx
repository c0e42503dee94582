import { useState } from "react";
import { Answer, AnswerAll } from "../actions/rechecks";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { counted, shortened } from "../ui/format";
import { Badge, Card } from "../ui/layout";
import { MemoryLink, Summary } from "../ui/memory";

/** One call answers at most 200. */
export const Awaiting = graphql(
  `fragment Awaiting on Retraction {
    awaited { agent { name } rechecks }
    rechecks(first: 200) { memory { ...Brief canChange } because { id content suspect } }
  }`,
  [Brief],
);

export function Rechecks({ of: { awaited, rechecks } }: { of: ResultOf<typeof Awaiting> }) {
  const [ticked, setTicked] = useState<string[]>([]);
  if (!awaited.length) return null;
  const answerable = rechecks.filter(({ memory }) => memory.canChange).map(({ memory }) => memory.id);
  const chosen = answerable.filter((id) => ticked.includes(id));
  const unseen = awaited.reduce((total, each) => total + each.rechecks, 0) - rechecks.length;
  const tick = (id: string, on: boolean) => setTicked(on ? [...chosen, id] : chosen.filter((each) => each !== id));
  const actions = (
    <>
      {chosen.length > 0 && <AnswerAll ids={chosen} />}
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
        {awaited.map(({ agent, rechecks }) => (
          <Badge key={agent.name} of="SUSPECT">
            {agent.name}: {counted(rechecks, "recheck")}
          </Badge>
        ))}
      </p>
      {rechecks.length > 0 && (
        <ul className="list rechecks">
          {rechecks.map(({ memory, because }) => (
            <li key={memory.id}>
              {memory.canChange && (
                <input
                  type="checkbox"
                  aria-label={`Choose: ${shortened(memory.content, 80)}`}
                  checked={chosen.includes(memory.id)}
                  onChange={(event) => tick(memory.id, event.target.checked)}
                />
              )}
              <div className="summary">
                <Summary memory={memory} />
                {because.map((cause) => (
                  <span key={cause.id} className="muted small">
                    Because of <MemoryLink memory={cause} length={100} />
                  </span>
                ))}
              </div>
              {memory.canChange && <Answer id={memory.id} />}
            </li>
          ))}
        </ul>
      )}
      {unseen > 0 && (
        <p className="muted small">Not shown: {counted(unseen, "recheck")}, hidden from this key or later in line.</p>
      )}
    </Card>
  );
}
