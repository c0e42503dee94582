/** Exposure is what receipts show. It is drawn apart from lineage, which is what an author declared. */

import { Brief, graphql, type ResultOf } from "../api/graphql";
import { type Drawing, type Edge, MOST_NODES, memoryNode } from "./drawing";

export const Exposures = graphql(
  `fragment Exposures on Memory {
    id createdAt
    exposedTo { ...Brief createdAt }
    recheckedAgainst { ...Brief createdAt }
    exposed { ...Brief createdAt }
    rechecked { ...Brief createdAt }
  }`,
  [Brief],
);
type Exposures = ResultOf<typeof Exposures>;

type Dated = { id: string; createdAt: string };
type Causes = Dated & { exposedTo: Dated[]; recheckedAgainst: Dated[] };

const exposure = (cause: Dated, memory: Dated, label: string): Edge => ({
  from: cause.id,
  to: memory.id,
  label,
  exposure: true,
  backwards: Date.parse(cause.createdAt) > Date.parse(memory.createdAt),
});

export const exposuresInto = (memory: Causes): Edge[] => [
  ...memory.exposedTo.map((cause) => exposure(cause, memory, "exposed")),
  ...memory.recheckedAgainst.map((cause) => exposure(cause, memory, "rechecked")),
];

/** Adds what each memory was exposed to, and what was exposed to it. A declared edge is not drawn twice. */
export function withExposures(drawing: Drawing, memories: Exposures[]): Drawing {
  const nodes = new Map(drawing.nodes.map((node) => [node.id, node]));
  const edges = [...drawing.edges];
  const joined = new Set(edges.map((edge) => `${edge.from} ${edge.to}`));
  for (const memory of memories) {
    for (const other of [...memory.exposedTo, ...memory.recheckedAgainst, ...memory.exposed, ...memory.rechecked]) {
      if (!nodes.has(other.id) && nodes.size < MOST_NODES) nodes.set(other.id, memoryNode(other));
    }
    for (const edge of [
      ...exposuresInto(memory),
      ...memory.exposed.map((other) => exposure(memory, other, "exposed")),
      ...memory.rechecked.map((other) => exposure(memory, other, "rechecked")),
    ]) {
      const pair = `${edge.from} ${edge.to}`;
      if (nodes.has(edge.from) && nodes.has(edge.to) && !joined.has(pair)) edges.push(edge);
      joined.add(pair);
    }
  }
  return { nodes: [...nodes.values()], edges };
}
