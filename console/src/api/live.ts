import { print } from "graphql";
import { useEffect, useState } from "react";
import { openSocket } from "./client";
import { type Action, graphql } from "./graphql";
import { refresh } from "./hooks";

const Changes = graphql(
  `subscription Changes($after: String, $actions: [Action!]) { changes(after: $after, actions: $actions) { cursor } }`,
);
const GATHER_MILLISECONDS = 750;

/**
 * Reloads the view when something changes after `cursor`, once for each burst. Returns whether it is connected.
 * `actions`, which must be a constant, are the only changes that count.
 */
export function useLive(cursor: string, actions?: Action[]): boolean {
  const [after] = useState(cursor);
  const [connected, setConnected] = useState(false);
  useEffect(() => {
    let timer: number | undefined;
    const socket = openSocket({
      retryAttempts: Number.POSITIVE_INFINITY,
      retryWait: () => new Promise((resume) => setTimeout(resume, 3000)),
      shouldRetry: () => true,
      on: { connected: () => setConnected(true), closed: () => setConnected(false) },
    });
    let reloading = Promise.resolve();
    const reload = async () => {
      await reloading; // A steady stream of changes must not cancel each reload with the next.
      timer = undefined;
      reloading = refresh();
    };
    const next = () => {
      timer ??= window.setTimeout(reload, GATHER_MILLISECONDS);
    };
    const ended = () => setConnected(false);
    const stop = socket.subscribe(
      { query: print(Changes), variables: { after, actions } },
      { next, error: ended, complete: ended },
    );
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [after, actions]);
  return connected;
}
