import type { ReactNode } from "react";
import { Link } from "react-router";
import { type Brief, graphql, type ResultOf } from "../api/graphql";
import { subjectAddress } from "./address";
import { shortened } from "./format";
import { Badge, Table, Time } from "./layout";

export function Byline({ memory }: { memory: Brief }) {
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
      <Time at={memory.occurredAt} />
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

export const Reader = graphql(`fragment Reader on Reader { agent { name } lastAt times }`);

export function Readers({ of }: { of: ResultOf<typeof Reader>[] }) {
  if (!of.length) return <p className="muted">No agent has been given it.</p>;
  return (
    <Table columns={["Agent", "Reads", "Last"]}>
      {of.map(({ agent, times, lastAt }) => (
        <tr key={agent.name}>
          <td>{agent.name}</td>
          <td>{times}</td>
          <td>
            <Time at={lastAt} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
