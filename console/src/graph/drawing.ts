import { Brief, graphql, type ResultOf } from "../api/graphql";
import { shortened } from "../ui/format";

export interface Node {
  id: string;
  label: string;
  /** A memory's kind, an entity's type, or HIDDEN, ENTITY or SOURCE. */
  tone: string;
  /** A memory's status, SUSPECT, or what a change would do to it. */
  state?: string;
  memory?: Brief;
  /** An entity's page. */
  address?: string;
}

/** It points the way that influence flows: from a source to what was made of it. */
export interface Edge {
  from: string;
  to: string;
  label?: string;
  /** Its end was exposed to its start, and did not declare it as a source. */
  exposure?: boolean;
  /** It runs from a newer memory to an older one, as from a retracted copy to its original. */
  backwards?: boolean;
  /** It is a relation that no longer holds. */
  ended?: boolean;
}

export interface Drawing {
  nodes: Node[];
  edges: Edge[];
}

export type Positions = Map<string, { x: number; y: number }>;

export const ENTITY_TYPES = ["PERSON", "ORG", "PLACE", "THING"];
export const CARD = { width: 204, height: 72 };
export const MOST_NODES = 2000;

export const Relatives = graphql(
  `fragment Relatives on Family {
    omitted
    relatives { key parentKeys depth author { name } memory { ...Brief } }
  }`,
  [Brief],
);
export type Relatives = ResultOf<typeof Relatives>;

export function memoryNode(memory: Brief, state: string = memory.suspect ? "SUSPECT" : memory.status): Node {
  const byline = shortened(`${memory.author.name} in ${memory.space.name}`, 28);
  return { id: memory.id, label: `${shortened(memory.content, 90)}\n— ${byline}`, tone: memory.kind, state, memory };
}

export function familyDrawing(relatives: Relatives["relatives"]): Drawing {
  const ids = new Map(relatives.map((each) => [each.key, each.memory?.id ?? `hidden ${each.key}`]));
  const drawing: Drawing = { nodes: [], edges: [] };
  for (const { key, memory, author, parentKeys } of relatives) {
    const id = ids.get(key) as string;
    drawing.nodes.push(
      memory ? memoryNode(memory) : { id, label: `Hidden · ${shortened(author.name, 16)}`, tone: "HIDDEN" },
    );
    for (const parent of parentKeys) {
      const from = ids.get(parent);
      if (from) drawing.edges.push({ from, to: id });
    }
  }
  return drawing;
}

const LINE_COLUMNS = 29;
const MOST_LINES = 3;

const columnsOf = (text: string) => text.length + (text.match(/[\u2e80-\ud7a3]/g)?.length ?? 0);

/** A label in lines that fit its node. Cytoscape wraps only at spaces, and never cuts a text short. */
export function wrapped(label: string): string {
  const [text = "", ...byline] = label.split("\n");
  const lines: string[] = [];
  let line = "";
  for (const piece of text.match(/[\u2e80-\ud7a3]|[^\s\u2e80-\ud7a3]{1,24} ?| /gu) ?? []) {
    if (columnsOf(line + piece.trimEnd()) > LINE_COLUMNS) {
      lines.push(line.trimEnd());
      line = "";
    }
    line += piece;
  }
  lines.push(line);
  const shown = lines.slice(0, MOST_LINES).join("\n") + (lines.length > MOST_LINES ? "…" : "");
  return [shown, ...byline].join("\n");
}
