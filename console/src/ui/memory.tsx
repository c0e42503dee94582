import type { ReactNode } from "react";
import { Link } from "react-router";
import { type Brief, graphql, type ResultOf } from "../api/graphql";
import { subjectAddress, withQuery } from "./address";
import { counted, shortened } from "./format";
import { Badge, Time } from "./layout";

export function Byline({ memory, undated, children }: { memory: Brief; undated?: boolean; children?: ReactNode }) {
  return (
    <div className="byline">
      <Badge of={memory.kind} />
      {memory.status !== "ACTIVE" && <Badge of={memory.status} />}
      {memory.suspect && <Badge of="SUSPECT" />}
      {memory.tier === "ARCHIVE" && <Badge of="ARCHIVE">Archived</Badge>}
      <span>
        {memory.author.name} in {memory.space.name}
      </span>
      {memory.subject && <Link to={subjectAddress(memory.subject)}>about {memory.subject}</Link>}
      {!undated && <Time at={memory.occurredAt} />}
      {children}
    </div>
  );
}

interface LinkProps {
  memory: Pick<Brief, "id" | "content" | "suspect">;
  length?: number;
  /** Whether a byline follows, which marks a suspect itself. */
  bylined?: boolean;
}

export function MemoryLink({ memory, length = 280, bylined }: LinkProps) {
  return (
    <Link className="quote" dir="auto" to={`/memories/${memory.id}`}>
      {memory.suspect && !bylined && (
        <>
          <Badge of="SUSPECT" />{" "}
        </>
      )}
      {shortened(memory.content, length)}
    </Link>
  );
}

const SURROUNDING = 200;

/** A part of a text, marked, between the words that stand nearest to it. */
export function Highlighted({ part, within }: { part: string; within: string }) {
  const start = within.indexOf(part);
  // As code points, so that no character is cut in half.
  const before = start < 0 ? [] : [...within.slice(0, start)];
  const after = start < 0 ? [] : [...within.slice(start + part.length)];
  return (
    <blockquote className="excerpt text" dir="auto">
      {before.length > SURROUNDING && "…"}
      {before.slice(-SURROUNDING).join("")}
      <mark>{part}</mark>
      {after.slice(0, SURROUNDING).join("")}
      {after.length > SURROUNDING && "…"}
    </blockquote>
  );
}

/** For a byline. */
export function FactNotes({ of }: { of: { question: string | null; correctedBy: string | null } }) {
  return (
    <>
      {of.question && (
        <span>
          In answer to “<bdi>{of.question}</bdi>”
        </span>
      )}
      {of.correctedBy && (
        <span>
          Corrected by <bdi>{of.correctedBy}</bdi>
        </span>
      )}
    </>
  );
}

export function Summary({ memory, length }: { memory: Brief; length?: number }) {
  return (
    <div className="summary">
      <MemoryLink memory={memory} length={length} bylined />
      <Byline memory={memory} />
    </div>
  );
}

export function MemoryList<Memory extends Brief>({
  of,
  aside,
}: {
  of: Memory[];
  aside?: (memory: Memory) => ReactNode;
}) {
  return (
    <ul className="list">
      {of.map((memory) => (
        <li key={memory.id}>
          <Summary memory={memory} />
          {aside?.(memory)}
        </li>
      ))}
    </ul>
  );
}

type Turn = Pick<Brief, "id" | "content" | "status" | "speaker" | "author" | "occurredAt"> &
  Partial<Pick<Brief, "suspect" | "tier">>;

const voiceOf = (turn?: Turn) => turn?.speaker ?? turn?.author.name;

/** `under` is the address of the pages that they lead to. */
export function Turns({ of, under }: { of: Turn[]; under: string }) {
  return (
    <ol className="turns">
      {of.map((turn) => (
        <li key={turn.id} className={voiceOf(turn) === voiceOf(of[0]) ? undefined : "reply"}>
          <div className="byline">
            <strong>{voiceOf(turn)}</strong>
            <Time at={turn.occurredAt} />
            {turn.status !== "ACTIVE" && <Badge of={turn.status} />}
            {turn.suspect && <Badge of="SUSPECT" />}
            {turn.tier === "ARCHIVE" && <Badge of="ARCHIVE">Archived</Badge>}
          </div>
          <Link className="quote" dir="auto" to={`${under}/${turn.id}`}>
            {shortened(turn.content, 700)}
          </Link>
        </li>
      ))}
    </ol>
  );
}

/** Text, never a link: following one would tell another host what the crew has read. */
export function Sources({ of }: { of: string[] }) {
  return (
    <span className="row">
      {[...new Set(of)].map((source) => (
        <code key={source}>{source}</code>
      ))}
    </span>
  );
}

export const Reader = graphql(
  `fragment Reader on Reader { agent { name } firstAt firstRun firstSessionId lastAt times }`,
);

/** Leads to all that the agent knew there. */
function RunLink({ agent, run, sort }: { agent: string; run: string; sort: string }) {
  return (
    <Link to={withQuery("/audit/questions", { question: "known", agent, run })}>
      in {sort} {run.slice(-6)}
    </Link>
  );
}

export function Readers({ of }: { of: ResultOf<typeof Reader>[] }) {
  if (!of.length) return <p className="muted">No agent has been given it.</p>;
  return (
    <ul className="list">
      {of.map(({ agent, times, firstAt, firstRun, firstSessionId, lastAt }) => (
        <li key={agent.name}>
          <div className="summary">
            <span>{agent.name}</span>
            <div className="byline">
              <span>
                First on <Time at={firstAt} exact />
              </span>
              {firstRun && <RunLink agent={agent.name} run={firstRun} sort="run" />}
              {firstSessionId && <RunLink agent={agent.name} run={firstSessionId} sort="session" />}
              {times > 1 && (
                <span>
                  last <Time at={lastAt} />
                </span>
              )}
            </div>
          </div>
          <span className="figure small">{counted(times, "read")}</span>
        </li>
      ))}
    </ul>
  );
}
