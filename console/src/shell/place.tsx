import { useEffect } from "react";
import { type Location, ScrollRestoration, useLocation } from "react-router";

const STORED = "crewmind.scroll";
const TAKING_OVER = ["wheel", "touchstart", "keydown", "pointerdown"];

/** Every address that is typed has the same `key`. */
export const visitOf = ({ key, pathname, search }: Location) => `${key} ${pathname}${search}`;

const beforeReload = new Map<string, number>(Object.entries(JSON.parse(sessionStorage.getItem(STORED) ?? "{}")));

/** Returns to where a visit was left. After a reload its lists come later, so this follows them down. */
export function Place() {
  const visit = visitOf(useLocation());
  useEffect(() => {
    const top = beforeReload.get(visit);
    if (!top) return;
    beforeReload.delete(visit);
    const growth = new ResizeObserver(() => scrollTo({ top }));
    const stop = () => growth.disconnect();
    growth.observe(document.body);
    for (const name of TAKING_OVER) addEventListener(name, stop, { once: true, passive: true });
    return stop;
  }, [visit]);
  return <ScrollRestoration storageKey={STORED} getKey={visitOf} />;
}
