import { useMemo } from "react";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { Canvas } from "./Canvas";
import { type Drawing, familyDrawing, memoryNode, type Relatives } from "./drawing";
import { exposuresInto } from "./exposure";
import { inLayers } from "./layers";

export const Linked = graphql(
  `fragment Linked on Memory {
    ...Brief createdAt
    derivedFrom { id }
    exposedTo { id createdAt }
    recheckedAgainst { id createdAt }
  }`,
  [Brief],
);
export type Linked = ResultOf<typeof Linked>;

interface Props {
  retracted?: Linked[];
  quarantined?: Linked[];
  suspects?: Linked[];
  erased?: Linked[];
  keptForReview?: Linked[];
  /** The family of the memory where it starts, which knows the paths through hidden memories. */
  family?: Relatives;
}

/** What a retraction or an erasure reaches, as far as the viewer may read. */
export function Reach({ retracted, quarantined, suspects, erased, keptForReview, family }: Props) {
  const drawing = useMemo(() => {
    const fates = {
      RETRACTED: retracted,
      QUARANTINED: quarantined,
      SUSPECT: suspects,
      ERASED: erased,
      KEPT_FOR_REVIEW: keptForReview,
    };
    const reached = Object.entries(fates).flatMap(([state, each]) => (each ?? []).map((memory) => ({ memory, state })));
    return linkedDrawing(reached, familyDrawing(family?.relatives.filter((each) => each.depth >= 0) ?? []));
  }, [retracted, quarantined, suspects, erased, keptForReview, family]);
  return drawing.nodes.length > 0 && <Canvas drawing={drawing} layout={inLayers} still />;
}

/** The memories, with the edges among them, on top of what is drawn already. */
export function linkedDrawing(memories: { memory: Linked; state?: string }[], onto?: Drawing): Drawing {
  const nodes = new Map(onto?.nodes.map((node) => [node.id, node]));
  const edges = new Map(onto?.edges.map((edge) => [`${edge.from} ${edge.to}`, edge]));
  for (const { memory, state } of memories) {
    nodes.set(memory.id, memoryNode(memory, state));
    for (const edge of exposuresInto(memory)) edges.set(`${edge.from} ${edge.to}`, edge);
    for (const { id } of memory.derivedFrom) edges.set(`${id} ${memory.id}`, { from: id, to: memory.id });
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()].filter((edge) => nodes.has(edge.from)) };
}
