import type { ResultOf, TadaDocumentNode, VariablesOf } from "gql.tada";
import type { DocumentNode } from "graphql";
import type { ReactNode } from "react";
import { send } from "../api/client";
import { usePages } from "../api/hooks";
import { type Cell, csv } from "../ui/csv";
import { Card, Table } from "../ui/layout";
import { Notice, Paged } from "../ui/states";
import { Download } from "./Download";

const CSV_PAGE = 200;

interface Answer<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  coverage?: { notes: string[] };
}

export interface Column<Node> {
  title: string;
  show: (node: Node) => ReactNode;
  /** The columns that it becomes in a file. */
  save: Record<string, (node: Node) => Cell>;
}

export const plain = <Node,>(title: string, cell: (node: Node) => Cell): Column<Node> => ({
  title,
  show: cell,
  save: { [title]: cell },
});

/** Of a query whose one field is a page of a list. */
type NodeOf<Document> = ResultOf<Document>[keyof ResultOf<Document>] extends Answer<infer Node> ? Node : never;
type Paging = { first?: number; after?: string | null };

interface ListingProps<Document> {
  title: string;
  document: Document;
  variables: VariablesOf<Document>;
  columns: Column<NodeOf<Document>>[];
  empty: string;
  actions?: ReactNode;
}

const caveatsOf = (answers: Answer<unknown>[]) => [...new Set(answers.flatMap((each) => each.coverage?.notes ?? []))];

/** An auditor's list: by pages, with what may be missing from it, and all of it as CSV. */
export function Listing<Document extends DocumentNode>({
  title,
  columns,
  empty,
  actions,
  ...asked
}: ListingProps<Document>) {
  type Result = Record<string, Answer<NodeOf<Document>>>;
  const document = asked.document as TadaDocumentNode<Result, Paging>;
  const variables = asked.variables as Paging;
  const answer = (result: Result) => Object.values(result)[0] as Result[string];
  const pages = usePages(document, variables, answer);

  async function asFile() {
    const answers: Result[string][] = [];
    do {
      const after = answers.at(-1)?.pageInfo.endCursor;
      answers.push(answer(await send(document, { ...variables, first: CSV_PAGE, after })));
    } while (answers.at(-1)?.pageInfo.hasNextPage);
    const saved = columns.flatMap((column) => Object.entries(column.save));
    return csv([
      [...saved.map(([heading]) => heading), "Caveat"],
      ...answers.flatMap(({ nodes }) => nodes.map((node) => [...saved.map(([, cell]) => cell(node)), ""])),
      ...caveatsOf(answers).map((caveat) => [...saved.map(() => ""), caveat]),
    ]);
  }

  const buttons = (
    <>
      {actions}
      <Download label="Download CSV" file="audit.csv" make={asFile} />
    </>
  );
  return (
    <Card title={title} actions={buttons}>
      {caveatsOf(pages.query.data?.pages.map(answer) ?? []).map((caveat) => (
        <Notice key={caveat}>
          <p>{caveat}</p>
        </Notice>
      ))}
      <Paged pages={pages} empty={empty}>
        {(nodes) => (
          <Table columns={columns.map((column) => column.title)}>
            {nodes.map((node, place) => (
              <tr key={place}>
                {columns.map((column) => (
                  <td key={column.title}>{column.show(node)}</td>
                ))}
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </Card>
  );
}
