/** A layered layout in near-linear time, which general ones such as dagre are far from at 2,000 nodes. */

import { CARD, type Drawing, type Positions } from "./drawing";

const STEP = { x: CARD.width + 26, y: CARD.height + 34 };
const SWEEPS = 3;

type Links = Map<string, string[]>;

/** Lays out each connected part by itself, and packs the parts in rows, tallest first. */
export function inLayers({ nodes, edges }: Drawing): Positions {
  const parents: Links = new Map(nodes.map((node) => [node.id, []]));
  const children: Links = new Map(nodes.map((node) => [node.id, []]));
  for (const { from, to } of edges.filter((edge) => !edge.backwards)) {
    parents.get(to)?.push(from);
    children.get(from)?.push(to);
  }
  const boxes = connectedParts(parents, children)
    .map((ids) => boxOf(layOut(ids, parents, children)))
    .sort((a, b) => b.height - a.height);
  const area = boxes.reduce((total, box) => total + box.width * box.height, 0);
  const rowWidth = Math.max(4 * STEP.x, Math.sqrt(1.5 * area));
  const positions: Positions = new Map();
  let [left, top, bottom] = [0, 0, 0];
  for (const { places, width, height, start } of boxes) {
    if (left && left + width > rowWidth) [left, top] = [0, bottom + STEP.y / 4];
    for (const [id, { x, y }] of places) positions.set(id, { x: left + x - start, y: top + y });
    [left, bottom] = [left + width, Math.max(bottom, top + height)];
  }
  return positions;
}

export function boxOf(places: Positions) {
  const [xs, ys] = [[...places.values()].map(({ x }) => x), [...places.values()].map(({ y }) => y)];
  const start = Math.min(...xs);
  return { places, start, width: Math.max(...xs) - start + STEP.x, height: Math.max(...ys) - Math.min(...ys) + STEP.y };
}

function connectedParts(parents: Links, children: Links): string[][] {
  const left = new Set(parents.keys());
  const parts = [];
  for (const first of left) {
    const part = [first];
    left.delete(first);
    for (const id of part)
      part.push(...[...(parents.get(id) ?? []), ...(children.get(id) ?? [])].filter((other) => left.delete(other)));
    parts.push(part);
  }
  return parts;
}

function layOut(ids: string[], parents: Links, children: Links): Positions {
  const layers = layersOf(new Map(ids.map((id) => [id, parents.get(id) ?? []])), children);
  const columns = new Map<string, number>();
  const widest = Math.max(6, Math.ceil(Math.sqrt(ids.length)));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    if (sweep) for (const layer of layers.toReversed()) arrange(layer, children, columns, widest);
    for (const layer of layers) arrange(layer, parents, columns, widest);
  }
  const positions: Positions = new Map();
  let top = 0;
  for (const layer of layers) {
    layer.forEach((id, index) => {
      positions.set(id, { x: (columns.get(id) ?? 0) * STEP.x, y: (top + Math.floor(index / widest)) * STEP.y });
    });
    top += Math.ceil(layer.length / widest) + (layer.length > widest ? 1 : 0);
  }
  return positions;
}

/** Each node lies below all of its sources, and one with no source just above its first use. */
function layersOf(parents: Links, children: Links): string[][] {
  const waiting = new Map([...parents].map(([id, sources]) => [id, sources.length]));
  const roots = [...parents.keys()].filter((id) => !waiting.get(id));
  const depths = new Map<string, number>();
  const depth = (id: string) => depths.get(id) ?? 0;
  const queue = [...roots];
  for (const id of queue) {
    for (const child of children.get(id) ?? []) {
      depths.set(child, Math.max(depth(child), depth(id) + 1));
      waiting.set(child, (waiting.get(child) ?? 0) - 1);
      if (!waiting.get(child)) queue.push(child);
    }
  }
  for (const id of roots) {
    const uses = children.get(id) ?? [];
    if (uses.length) depths.set(id, Math.min(...uses.map(depth)) - 1);
  }
  return [...Map.groupBy(parents.keys(), depth)].sort(([a], [b]) => a - b).map(([, layer]) => layer);
}

/** Sorts a layer, and puts each node as near to the mean of its neighbours as the others leave room for. */
function arrange(layer: string[], neighbours: Links, columns: Map<string, number>, widest: number) {
  const wanted = new Map<string, number>();
  for (const id of layer) {
    const near = neighbours.get(id) ?? [];
    const sum = near.reduce((total, other) => total + (columns.get(other) ?? 0), 0);
    wanted.set(id, near.length ? sum / near.length : (columns.get(id) ?? 0));
  }
  layer.sort((a, b) => (wanted.get(a) ?? 0) - (wanted.get(b) ?? 0));
  if (layer.length > widest) {
    for (const [index, id] of layer.entries()) columns.set(id, (index % widest) - (widest - 1) / 2);
    return;
  }
  // Isotonic regression by pooling: nodes that would overlap move as one block.
  const blocks: { sum: number; size: number }[] = [];
  layer.forEach((id, index) => {
    let block = { sum: (wanted.get(id) ?? 0) - index, size: 1 };
    for (let last = blocks.at(-1); last && last.sum / last.size > block.sum / block.size; last = blocks.at(-1)) {
      block = { sum: last.sum + block.sum, size: last.size + block.size };
      blocks.pop();
    }
    blocks.push(block);
  });
  const offsets = blocks.flatMap(({ sum, size }) => Array<number>(size).fill(sum / size));
  for (const [index, id] of layer.entries()) columns.set(id, (offsets[index] ?? 0) + index);
}
