import { type ReactNode, useMemo } from "react";
import { Link } from "react-router";
import { FamilyQuery } from "../actions/retraction";
import { graphql, STATUSES } from "../api/graphql";
import { useApi } from "../api/hooks";
import { Canvas } from "../graph/Canvas";
import { type Drawing, familyDrawing, MOST_NODES, type Node, type Positions } from "../graph/drawing";
import { Exposures, withExposures } from "../graph/exposure";
import { inLayers } from "../graph/layers";
import { useNeighbourhood } from "../graph/neighbourhood";
import { Linked, linkedDrawing } from "../graph/Reach";
import { inRings } from "../graph/rings";
import { useAddress } from "../ui/address";
import { counted, memories, words } from "../ui/format";
import { Choice } from "../ui/forms";
import { Card, Page, Tabs } from "../ui/layout";
import { Summary } from "../ui/memory";
import { Empty, Loaded, Loading, Notice } from "../ui/states";
import { NO_MEMORY } from "./Memory";

const Latest = graphql(
  `query Latest($statuses: [Status!]) {
    memories(filter: { statuses: $statuses }, order: LAST_RECORDED, first: 100) { totalCount nodes { ...Linked } }
  }`,
  [Linked],
);

const FamilyExposures = graphql(
  `query FamilyExposures($id: ID!) { memory(id: $id) { family(limit: 200) { relatives { memory { ...Exposures } } } } }`,
  [Exposures],
);

export function GraphStart() {
  const query = useApi(Latest, { statuses: STATUSES });
  const latest = query.data?.memories;
  const drawing = useMemo(() => {
    const { nodes, edges } = linkedDrawing(latest?.nodes.toReversed().map((memory) => ({ memory })) ?? []);
    const linked = new Set(edges.flatMap((edge) => [edge.from, edge.to]));
    return { nodes: edges.length ? nodes.filter((node) => linked.has(node.id)) : nodes, edges };
  }, [latest]);
  const omitted = (latest?.totalCount ?? 0) - drawing.nodes.length;
  return (
    <Page
      title="Graph"
      lead="How the latest memories derive from each other. Choose one to trace it."
      actions={
        <Link className="button" to="/memories">
          Find a memory
        </Link>
      }
    >
      <Loaded query={query}>
        {() =>
          drawing.nodes.length ? (
            <Workbench
              drawing={drawing}
              layout={inLayers}
              note={omitted > 0 && `Left out: ${memories(omitted)}, older or not linked to these.`}
            />
          ) : (
            <Empty>There are no memories to draw yet.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Sections({ id }: { id: string }) {
  return <Tabs links={{ Lineage: `/graph/${id}`, Neighbourhood: `/graph/${id}/neighbourhood` }} />;
}

export function Lineage() {
  const { id } = useAddress();
  const query = useApi(FamilyQuery, { id, limit: MOST_NODES });
  const family = query.data?.memory?.family;
  // Asked for apart, so that the lineage is drawn even where too much was exposed for one answer.
  const exposures = useApi(FamilyExposures, { id });
  const drawing = useMemo(() => {
    const near = exposures.data?.memory?.family.relatives.flatMap((each) => each.memory ?? []) ?? [];
    return family && withExposures(familyDrawing(family.relatives), near);
  }, [family, exposures.data]);
  return (
    <Page title="Graph" lead="Where a memory came from, all that was made of it, and what was exposed to it.">
      <Sections id={id} />
      {family && family.omitted > 0 && (
        <Notice>
          <p>
            The nearest {counted(family.relatives.length, "relative")} are drawn, and{" "}
            {family.omitted.toLocaleString("en")} more are left out. Trace from one at the edge to go on.
          </p>
        </Notice>
      )}
      {exposures.error && !query.error && (
        <Notice>
          <p>Exposure is not drawn. {exposures.error.message}</p>
        </Notice>
      )}
      <Loaded query={query}>
        {() => {
          if (exposures.isPending) return <Loading />;
          return drawing ? <Workbench drawing={drawing} layout={inLayers} /> : <Empty>{NO_MEMORY}</Empty>;
        }}
      </Loaded>
    </Page>
  );
}

export function Neighbourhood() {
  const { id, search } = useAddress();
  const opened = search.getAll("open");
  const query = useNeighbourhood([id, ...opened]);
  return (
    <Page title="Graph" lead="All that is one edge away. Click a node to add its neighbours.">
      <Sections id={id} />
      {query.data?.cut && (
        <Notice>
          <p>
            Some neighbours are left out: at most, a memory shows 12 names, a name or source 100 memories, and the graph
            2,000 nodes.
          </p>
        </Notice>
      )}
      <Loaded query={query}>
        {({ drawing }) =>
          drawing.nodes.length ? (
            <Workbench drawing={drawing} layout={inRings} opened={opened} />
          ) : (
            <Empty>{NO_MEMORY}</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

interface WorkbenchProps {
  drawing: Drawing;
  layout: (drawing: Drawing) => Positions;
  /** The nodes that have been expanded, in a graph where a click expands. */
  opened?: string[];
  note?: ReactNode;
}

/** A canvas, with a list of its nodes beside it that does by keyboard what a click does. */
function Workbench({ drawing, layout, opened, note }: WorkbenchProps) {
  const address = useAddress();
  const chosen = drawing.nodes.find((node) => node.id === (address.get("node") ?? address.id));
  const click = (node: string) => address.set({ node, open: opened && [...new Set([...opened, node])] }, !opened);
  const options = useMemo(
    () =>
      drawing.nodes.map((node) => (
        <option key={node.id} value={node.id}>
          {node.label}
        </option>
      )),
    [drawing],
  );
  const closed = opened && chosen && chosen.id !== address.id && !opened.includes(chosen.id);
  return (
    <div className="workbench">
      <Canvas drawing={drawing} layout={layout} chosen={chosen?.id} choose={click} />
      <div className="stack">
        <Card title="Chosen">
          {chosen ? <Chosen node={chosen} /> : <p className="muted">Click a node, or pick one below.</p>}
          {closed && (
            <button type="button" onClick={() => click(chosen.id)}>
              Expand
            </button>
          )}
        </Card>
        <div className="card">
          <Choice
            label={counted(drawing.nodes.length, "node")}
            size={12}
            none={chosen ? undefined : "None"}
            value={chosen?.id ?? ""}
            onChange={(event) => address.set({ node: event.target.value }, true)}
          >
            {options}
          </Choice>
          {note && <p className="muted small">{note}</p>}
        </div>
      </div>
    </div>
  );
}

function Chosen({ node: { memory, tone, label, address } }: { node: Node }) {
  if (tone === "HIDDEN")
    return (
      <p>
        <strong>{label}</strong>
        <br />
        <span className="muted">This key may not read it, or it has been erased.</span>
      </p>
    );
  if (!memory)
    return (
      <p>
        <span className="muted">{words(tone)}</span>{" "}
        <strong>{address ? <Link to={address}>{label}</Link> : label}</strong>
      </p>
    );
  return (
    <>
      <Summary memory={memory} length={130} />
      <div className="row">
        <Link className="button" to={`/graph/${memory.id}`}>
          Trace
        </Link>
        <Link className="button" to={`/graph/${memory.id}/neighbourhood`}>
          Neighbours
        </Link>
      </div>
    </>
  );
}
