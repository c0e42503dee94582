import type { Action } from "../api/graphql";
import { useLive } from "../api/live";
import { Badge } from "./layout";

/** Keeps the view current while it is shown, and says whether that works. */
export function Live({ cursor, actions }: { cursor: string; actions?: Action[] }) {
  const live = useLive(cursor, actions);
  return <Badge of={live ? "GOOD" : "PENDING"}>{live ? "Live" : "Connecting"}</Badge>;
}
