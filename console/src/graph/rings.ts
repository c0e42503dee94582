/** Puts each node on a ring around the one that led to it. Earlier nodes never move when more are added. */

import { CARD, type Drawing, type Positions } from "./drawing";

const CELL = { x: CARD.width + 70, y: CARD.height + 74 };

export function inRings({ nodes, edges }: Drawing): Positions {
  const neighbour = new Map<string, string>();
  for (const { from, to } of edges) {
    if (!neighbour.has(from)) neighbour.set(from, to);
    if (!neighbour.has(to)) neighbour.set(to, from);
  }
  const cells = new Map<string, Cell>();
  const taken = new Set<string>();
  const searches = new Map<Cell, Generator<Cell, never>>();
  const origin: Cell = [0, 0];
  for (const { id } of nodes) {
    const centre = cells.get(neighbour.get(id) ?? "") ?? origin;
    const search = searches.get(centre) ?? around(centre);
    searches.set(centre, search);
    let cell = search.next().value;
    while (taken.has(String(cell))) cell = search.next().value;
    taken.add(String(cell));
    cells.set(id, cell);
  }
  return new Map([...cells].map(([id, [x, y]]) => [id, { x: (x + y / 2) * CELL.x, y: y * CELL.y }]));
}

type Cell = [number, number];

const SIDES: Cell[] = [
  [1, 0],
  [0, 1],
  [-1, 1],
  [-1, 0],
  [0, -1],
  [1, -1],
];

/** The cells of a hexagonal grid, ring by ring. */
function* around(centre: Cell): Generator<Cell, never> {
  yield centre;
  for (let ring = 1; ; ring++) {
    let [x, y] = [centre[0], centre[1] - ring];
    for (const [right, down] of SIDES) {
      for (let step = 0; step < ring; step++) {
        yield [x, y];
        [x, y] = [x + right, y + down];
      }
    }
  }
}
