/** An entity in the middle, and on either side those that it has or had a relation with. */

import { shortened } from "../ui/format";
import type { Drawing, Edge, Node, Positions } from "./drawing";

export interface Named {
  name: string;
  type: string | null;
  aliases: string[];
}

export interface Relation {
  head: Named;
  relation: string;
  tail: Named;
  validUntil: string | null;
}

export const MOST_NEIGHBOURS = 24;
const STEP = { x: 380, y: 56 };

/** OWNS as "owns". A writer's own words stay as they are. */
export const verb = (relation: string) =>
  /^[A-Z_]+$/.test(relation) ? relation.replaceAll("_", " ").toLowerCase() : relation;

const folded = (name: string) => name.toLowerCase().replace(/^[@#]/, "").replace(/[-_]/g, " ");

/** The same under each of its names. */
const idOf = ({ name, aliases }: Named) => [name, ...aliases].map(folded).sort()[0] as string;

export function relationsDrawing(entity: Named, relations: Relation[], addressOf: (name: string) => string) {
  const own = new Set([entity.name, ...entity.aliases].map(folded));
  const nodes = new Map<string, Node>();
  function place(end: Named) {
    const id = idOf(own.has(folded(end.name)) ? entity : end);
    const node = { id, label: shortened(end.name, 56), tone: end.type ?? "ENTITY", address: addressOf(end.name) };
    if (!nodes.has(id)) nodes.set(id, node);
    return id;
  }
  const centre = place(entity);
  const edges = new Map<string, Edge>();
  for (const { head, relation, tail, validUntil } of relations) {
    const edge = { from: place(head), to: place(tail), label: shortened(verb(relation), 24) };
    const key = JSON.stringify(edge);
    if (!edges.has(key)) edges.set(key, { ...edge, ended: validUntil !== null });
  }
  const shown = [...nodes.values()].slice(0, MOST_NEIGHBOURS + 1);
  const isShown = (id: string) => shown.some((node) => node.id === id);
  const drawing: Drawing = { nodes: shown, edges: [...edges.values()].filter((e) => isShown(e.from) && isShown(e.to)) };
  return { drawing, centre, omitted: nodes.size - shown.length };
}

/** Two columns of equal length. Those that point at the first node fill the left one first. */
export function inWings({ nodes: [centre, ...others], edges }: Drawing): Positions {
  const points = (node: Node) => Number(edges.some((edge) => edge.from === node.id));
  const sorted = others.toSorted((a, b) => points(b) - points(a));
  const half = Math.ceil(sorted.length / 2);
  const column = (nodes: Node[], x: number) =>
    nodes.map(({ id }, row) => [id, { x, y: (row - (nodes.length - 1) / 2) * STEP.y }] as const);
  return new Map([
    ...column(centre ? [centre] : [], 0),
    ...column(sorted.slice(0, half), -STEP.x),
    ...column(sorted.slice(half), STEP.x),
  ]);
}
