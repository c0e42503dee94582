import { Link } from "react-router";
import { graphql, type ResultOf } from "../api/graphql";
import { actionTone, counted, shortened, words } from "../ui/format";
import { Badge, Time } from "../ui/layout";
import type { Column } from "./Listing";

export const Found = graphql(
  `fragment Found on AuditedMemory { id createdAt kind content author { name } space { name owner { name } } }`,
);
type Found = ResultOf<typeof Found>;

export const Logged = graphql(`
  fragment Logged on Event {
    sequence at action memoryId target detail hash agent { name } targetAgent { name } space { name owner { name } }
  }
`);
export type Logged = ResultOf<typeof Logged>;

export const spaceName = (space: Found["space"]) => (space?.owner ? `${space.owner.name}’s private` : space?.name);

export const textOf = (memory: Found | null) => memory?.content ?? (memory?.kind ? "(private)" : "(erased)");

export function StoryLink({ id }: { id: string }) {
  return <Link to={`/audit/memories/${id}`}>Memory&nbsp;{id.slice(-6)}</Link>;
}

export function Quote({ memory, length = 200 }: { memory: Found | null; length?: number }) {
  if (!memory?.kind) return <em className="muted">Erased or expired</em>;
  return (
    <Link className="quote" dir="auto" to={`/audit/memories/${memory.id}`}>
      {memory.content === null ? <em className="muted">Private text</em> : shortened(memory.content, length)}
    </Link>
  );
}

export const memoryColumn = <Node,>(of: (node: Node) => Found | null): Column<Node> => ({
  title: "Memory",
  show(node) {
    const memory = of(node);
    return (
      <div className="summary">
        <Quote memory={memory} />
        {memory && (
          <div className="byline">
            <span>
              {memory.author.name}
              {memory.space && ` in ${spaceName(memory.space)}`}
            </span>
            <Time at={memory.createdAt} />
          </div>
        )}
      </div>
    );
  },
  save: {
    Id: (node) => of(node)?.id,
    Written: (node) => of(node)?.createdAt,
    Author: (node) => of(node)?.author.name,
    Space: (node) => spaceName(of(node)?.space ?? null),
    Text: (node) => textOf(of(node)),
  },
});

export const timeColumn = <Node,>(title: string, of: (node: Node) => string | null | undefined): Column<Node> => ({
  title,
  show(node) {
    const at = of(node);
    return at && <Time at={at} exact />;
  },
  save: { [title]: of },
});

export const statusColumn = <Node,>(title: string, of: (node: Node) => string): Column<Node> => ({
  title,
  show: (node) => <Badge of={of(node)} />,
  save: { [title]: of },
});

export function ActionBadge({ action }: { action: string }) {
  return <Badge of={actionTone(action)}>{words(action)}</Badge>;
}

export function details({ action, detail }: Logged): string {
  if (action === "READS_ANCHORED") {
    return `the receipts of ${counted(Object.keys((detail as { heads: object }).heads).length, "agent")}`;
  }
  return Object.entries(detail ?? {})
    .map(([name, value]) => `${name}: ${typeof value === "object" ? JSON.stringify(value) : value}`)
    .join(", ");
}

export const targetOf = (event: Logged) => event.targetAgent?.name ?? event.target;

const RETRACTING = /^(RETRACTION|RECHECK)_|^MEMORY_(RETRACTED|QUARANTINED|RELEASED)$/;

/** To what or whom an event was done, apart from its memory. */
export function Target({ event }: { event: Logged }) {
  const { action, target, targetAgent } = event;
  const other = RETRACTING.test(action) ? (
    <Link to={`/audit/retractions/${target}`}>Retraction&nbsp;{target?.slice(-6)}</Link>
  ) : (
    target !== event.memoryId && <code>{target}</code>
  );
  return (
    <>
      {targetAgent ? <strong>{targetAgent.name}</strong> : target && other}{" "}
      <span className="muted small">{details(event)}</span>
    </>
  );
}
