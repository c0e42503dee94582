import type { Core, ElementDefinition } from "cytoscape";
import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { KINDS } from "../api/graphql";
import { useTheme } from "../shell/theme";
import { counted, words } from "../ui/format";
import { Failure } from "../ui/states";
import { appearance } from "./appearance";
import { CARD, type Drawing, ENTITY_TYPES, type Positions, wrapped } from "./drawing";
import { boxOf } from "./layers";

const READABLE_ZOOM = 0.55;
const CROWD = 400;
const TONES = [...KINDS, ...ENTITY_TYPES, "ENTITY", "SOURCE", "HIDDEN"];

interface Props {
  drawing: Drawing;
  layout: (drawing: Drawing) => Positions;
  chosen?: string;
  choose?: (id: string) => void;
  /** For a canvas in the middle of a page: the wheel scrolls the page, and the whole drawing stays in view. */
  still?: boolean;
}

export function Canvas({ drawing, layout, chosen, choose, still }: Props) {
  const container = useRef<HTMLDivElement>(null);
  const [graph, setGraph] = useState<Core>();
  const [error, setError] = useState<Error>();
  const theme = useTheme();
  const positions = useMemo(() => layout(drawing), [drawing, layout]);
  const tapped = useEffectEvent((id: string) => choose?.(id));

  useEffect(() => {
    let made: Core | undefined;
    let wanted = true;
    Promise.all([import("cytoscape"), document.fonts.ready]).then(([{ default: cytoscape }]) => {
      if (!wanted) return;
      made = cytoscape({
        container: container.current,
        minZoom: 0.002,
        maxZoom: 2.5,
        boxSelectionEnabled: false,
        autounselectify: true,
        userZoomingEnabled: !still,
        textureOnViewport: true,
      });
      made.on("tap", "node", (event) => tapped(event.target.id()));
      setGraph(made);
    }, setError);
    return () => {
      wanted = false;
      made?.destroy();
    };
  }, [still]);

  useEffect(() => {
    if (theme && container.current) graph?.style(appearance(container.current));
  }, [graph, theme]);

  useEffect(() => {
    if (!graph) return;
    graph.batch(() => {
      graph.elements().remove();
      graph.add(elementsOf(drawing, positions));
    });
    fit(graph);
  }, [graph, drawing, positions]);

  useEffect(() => {
    graph?.elements(".chosen").removeClass("chosen");
    if (!graph || !chosen || !drawing.nodes.some((node) => node.id === chosen)) return;
    const node = graph.getElementById(chosen).addClass("chosen");
    node.connectedEdges(".crowded").addClass("chosen");
    if (still) return;
    const [{ x, y }, view] = [node.position(), graph.extent()];
    if (graph.zoom() < READABLE_ZOOM) graph.zoom(0.8).center(node);
    else if (x < view.x1 || x > view.x2 || y < view.y1 || y > view.y2) graph.center(node);
  }, [graph, drawing, chosen, still]);

  const zoom = (factor: number) =>
    graph?.zoom({ level: graph.zoom() * factor, renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 } });
  const tones = new Set(drawing.nodes.map((node) => node.tone));
  const states = new Set(drawing.nodes.flatMap((node) => (node.state && node.state !== "ACTIVE" ? [node.state] : [])));
  return (
    <figure className="graph">
      {error && <Failure error={error} retry={() => location.reload()} />}
      <div
        ref={container}
        className="canvas"
        style={still ? { height: Math.min(boxOf(positions).height * 0.8 + 40, innerHeight * 0.62) } : undefined}
        role="img"
        aria-busy={!graph}
        aria-label={`A graph of ${counted(drawing.nodes.length, "node")} and ${counted(drawing.edges.length, "edge")}`}
      />
      <div className="zoom">
        <button type="button" className="icon" aria-label="Zoom in" onClick={() => zoom(1.4)}>
          <Plus size={15} />
        </button>
        <button type="button" className="icon" aria-label="Zoom out" onClick={() => zoom(1 / 1.4)}>
          <Minus size={15} />
        </button>
        <button type="button" className="icon" aria-label="Show all" onClick={() => graph && fit(graph)}>
          <Maximize size={15} />
        </button>
      </div>
      <figcaption>
        {[...tones]
          .sort((a, b) => TONES.indexOf(a) - TONES.indexOf(b))
          .map((tone) => (
            <span key={tone} data-tone={tone}>
              <i />
              {words(tone)}
            </span>
          ))}
        {[...states].map((state) => (
          <span key={state} data-tone={state} className="state">
            <i />
            {words(state)}
          </span>
        ))}
        {drawing.edges.some((edge) => edge.exposure) && (
          <span data-tone="SUSPECT" className="line">
            <i />
            Exposure, not declared
          </span>
        )}
        {drawing.edges.some((edge) => edge.ended) && (
          <span data-tone="ENDED" className="line">
            <i />
            Ended
          </span>
        )}
      </figcaption>
    </figure>
  );
}

function fit(graph: Core) {
  graph.resize().fit(undefined, 24);
  if (graph.zoom() > 1.15) graph.zoom(1.15).center();
}

function elementsOf({ nodes, edges }: Drawing, positions: Positions): ElementDefinition[] {
  const classOf = (from: string, to: string, label?: string) => {
    if (edges.length > CROWD) return "crowded";
    const [start, end] = [positions.get(from), positions.get(to)];
    // Straight, an edge that skips a layer would pass behind the nodes between its ends.
    const skips = start && end && end.y - start.y > 2.5 * CARD.height && Math.abs(end.x - start.x) < CARD.width;
    return skips && !label ? "long" : "";
  };
  return [
    ...nodes.map(({ id, label, tone, state }) => ({
      data: { id, label: wrapped(label), tone, state },
      position: positions.get(id),
    })),
    ...edges.map(({ from, to, label, exposure, ended }) => ({
      data: { source: from, target: to, label, exposure, ended },
      classes: classOf(from, to, exposure ? undefined : label),
    })),
  ];
}
