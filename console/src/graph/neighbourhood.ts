import { useQueries } from "@tanstack/react-query";
import { send } from "../api/client";
import { Brief, graphql } from "../api/graphql";
import { refresh } from "../api/hooks";
import { entityAddress } from "../ui/address";
import { shortened } from "../ui/format";
import { type Drawing, type Edge, MOST_NODES, memoryNode, type Node } from "./drawing";
import { Exposures, withExposures } from "./exposure";

const Neighbours = graphql(
  `query Neighbours($id: ID!) {
    memory(id: $id) {
      ...Brief sources entities version
      derivedFrom { ...Brief }
      derivatives { ...Brief }
      adjacentTurns { ...Brief createdAt }
      conflicts { ...Brief }
      versions { ...Brief version }
      ...Exposures
    }
  }`,
  [Brief, Exposures],
);
const Mentioning = graphql(
  `query Mentioning($name: String!, $limit: Int!) { aboutEntity(name: $name, limit: $limit) { ...Brief } }`,
  [Brief],
);
const Citing = graphql(
  `query Citing($source: String!, $limit: Int!) {
    memories(filter: { sources: [$source], statuses: [ACTIVE, SUPERSEDED, QUARANTINED, RETRACTED] }, first: $limit) { nodes { ...Brief } }
  }`,
  [Brief],
);

const MOST_PER_NAME = 100;
const MOST_NAMES = 12;

type Part = Drawing & { cut?: boolean };

const named = (tone: "ENTITY" | "SOURCE", name: string): Node => ({
  id: `${tone}:${name}`,
  label: shortened(name, tone === "ENTITY" ? 22 : 30),
  tone,
});

async function around(id: string): Promise<Part> {
  const name = id.slice(id.indexOf(":") + 1);
  const limit = MOST_PER_NAME + 1;
  const star = (found: Brief[], label: string): Part => {
    const nodes = found.slice(0, MOST_PER_NAME).map((memory) => memoryNode(memory));
    return { nodes, edges: nodes.map((node) => ({ from: id, to: node.id, label })), cut: found.length === limit };
  };
  if (id.startsWith("ENTITY:")) return star((await send(Mentioning, { name, limit })).aboutEntity, "named in");
  if (id.startsWith("SOURCE:")) return star((await send(Citing, { source: name, limit })).memories.nodes, "cited by");

  const { memory } = await send(Neighbours, { id });
  if (!memory) return { nodes: [], edges: [] };
  const part: Part = { nodes: [memoryNode(memory)], edges: [], cut: memory.entities.length > MOST_NAMES };
  const link = (node: Node, label: string, leadsHere: boolean) => {
    part.nodes.push(node);
    part.edges.push(leadsHere ? { from: node.id, to: id, label } : { from: id, to: node.id, label });
  };
  for (const each of memory.derivedFrom) link(memoryNode(each), "source of", true);
  for (const each of memory.sources) link(named("SOURCE", each), "cited by", true);
  for (const each of memory.conflicts) link(memoryNode(each), "contradicts", true);
  for (const each of memory.adjacentTurns) link(memoryNode(each), "next", each.createdAt < memory.createdAt);
  for (const each of memory.versions) {
    if (Math.abs(each.version - memory.version) === 1)
      link(memoryNode(each), "revised to", each.version < memory.version);
  }
  for (const each of memory.derivatives) link(memoryNode(each), "source of", false);
  for (const each of memory.entities.slice(0, MOST_NAMES))
    link({ ...named("ENTITY", each), address: entityAddress(each, memory.subject) }, "named in", true);
  return { ...part, ...withExposures(part, [memory]) };
}

function joined(results: { data?: Part; error: Error | null }[]) {
  const nodes = new Map<string, Node>();
  const edges = new Map<string, Edge>();
  let cut = false;
  for (const { data } of results) {
    cut ||= data?.cut ?? false;
    for (const node of data?.nodes ?? []) {
      if (nodes.size < MOST_NODES) nodes.set(node.id, node);
      else cut ||= !nodes.has(node.id);
    }
    for (const edge of data?.edges ?? []) {
      if (nodes.has(edge.from) && nodes.has(edge.to)) edges.set([edge.from, edge.to, edge.label].sort().join(), edge);
    }
  }
  return {
    data: results[0]?.data && { drawing: { nodes: [...nodes.values()], edges: [...edges.values()] }, cut },
    error: results.find((each) => each.error)?.error ?? null,
    refetch: refresh,
  };
}

/** The opened nodes, each with all that is one edge away. */
export function useNeighbourhood(opened: string[]) {
  const queries = [...new Set(opened)].map((id) => ({ queryKey: ["around", id], queryFn: () => around(id) }));
  return useQueries({ queries, combine: joined });
}
