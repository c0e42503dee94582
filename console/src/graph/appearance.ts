import type { StylesheetJson } from "cytoscape";
import { KINDS } from "../api/graphql";
import { CARD, ENTITY_TYPES } from "./drawing";

/** A canvas cannot use CSS, so each colour is resolved from the page's style sheet for the current theme. */
function resolver(within: HTMLElement) {
  return (value: string): string => {
    const probe = within.appendChild(document.createElement("i"));
    probe.style.color = value;
    const pixel = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
    pixel.fillStyle = getComputedStyle(probe).color;
    probe.remove();
    pixel.fillRect(0, 0, 1, 1);
    return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
  };
}

export function appearance(within: HTMLElement): StylesheetJson {
  const resolve = resolver(within);
  const colour = (name: string) => resolve(`var(--${name.toLowerCase()})`);
  const tint = (name: string, share: number) =>
    resolve(`color-mix(in srgb, var(--${name.toLowerCase()}) ${share}%, var(--surface))`);
  const text = { "font-family": "Inter Variable, system-ui, sans-serif", "min-zoomed-font-size": 4 };
  const outlined = (state: string, name: string, line: "solid" | "dashed") => ({
    selector: `node[state = "${state}"]`,
    style: { "border-color": colour(name), "border-width": 2.5, "border-style": line },
  });
  return [
    {
      selector: "node",
      style: {
        ...text,
        ...CARD,
        shape: "round-rectangle",
        label: "data(label)",
        color: colour("text"),
        "font-size": 11.5,
        "line-height": 1.2,
        "text-wrap": "wrap",
        "text-max-width": `${CARD.width - 4}px`,
        "text-valign": "center",
        "border-width": 1.25,
        "background-color": colour("surface"),
        "border-color": colour("faint"),
      },
    },
    ...KINDS.map((kind) => ({
      selector: `node[tone = "${kind}"]`,
      style: { "background-color": tint(kind, 15), "border-color": tint(kind, 75) },
    })),
    { selector: "node[!state]", style: { width: 150, height: 30, color: colour("muted") } },
    ...ENTITY_TYPES.map((type) => ({
      selector: `node[tone = "${type}"]`,
      style: {
        height: 38,
        width: CARD.width,
        color: colour("text"),
        "font-size": 13,
        "background-color": tint(type, 15),
        "border-color": tint(type, 75),
      },
    })),
    { selector: 'node[tone = "HIDDEN"]', style: { "border-style": "dashed" } },
    { selector: 'node[tone = "SOURCE"]', style: { shape: "cut-rectangle", width: CARD.width } },
    {
      selector: 'node[state = "SUPERSEDED"]',
      style: { color: colour("muted"), "border-color": colour("faint"), "border-style": "dotted" },
    },
    outlined("RETRACTED", "retracted", "solid"),
    outlined("ERASED", "retracted", "solid"),
    outlined("QUARANTINED", "quarantined", "dashed"),
    outlined("SUSPECT", "suspect", "dashed"),
    outlined("KEPT_FOR_REVIEW", "quarantined", "dashed"),
    { selector: "node.chosen", style: { "outline-width": 3, "outline-offset": 5, "outline-color": colour("accent") } },
    {
      selector: "edge",
      style: {
        width: 1.4,
        "curve-style": "straight",
        "line-color": colour("faint"),
        "target-arrow-color": colour("faint"),
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.9,
      },
    },
    {
      selector: "edge[label]",
      style: {
        ...text,
        label: "data(label)",
        "curve-style": "bezier",
        "font-size": 10,
        color: colour("muted"),
        "text-background-color": colour("surface"),
        "text-background-opacity": 1,
        "text-background-padding": "2px",
      },
    },
    { selector: "edge.long", style: { "curve-style": "unbundled-bezier", "control-point-distances": 150 } },
    {
      selector: 'edge[label = "contradicts"]',
      style: { "line-color": colour("retracted"), "line-style": "dashed", "target-arrow-shape": "none" },
    },
    { selector: "edge[?ended]", style: { "line-style": "dotted", "target-arrow-fill": "hollow" } },
    { selector: "edge.crowded", style: { "curve-style": "haystack", width: 1, "line-color": tint("faint", 45) } },
    {
      selector: "edge[?exposure]",
      style: {
        width: 2,
        "line-style": "dotted",
        "line-color": colour("suspect"),
        "target-arrow-color": colour("suspect"),
        "target-arrow-fill": "hollow",
      },
    },
    { selector: "edge.chosen", style: { width: 2.5, "line-color": colour("accent"), "z-index": 1 } },
  ];
}
