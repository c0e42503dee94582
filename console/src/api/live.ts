import { print } from "graphql";
import { useEffect, useState } from "react";
import { openSocket } from "./client";
import { type Action, graphql } from "./graphql";
import { cache, refresh } from "./hooks";

const Changes = graphql(
  `subscription Changes($after: String, $actions: [Action!]) { changes(after: $after, actions: $actions) { cursor } }`,
);
const GATHER_MILLISECONDS = 750;

/** A reload must not take a dialog from under its user, nor cancel a page that is on its way. */
const isBusy = () => document.querySelector("dialog[open]") !== null || cache.isMutating() + cache.isFetching() > 0;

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
    const reload = () => {
      timer = undefined;
      if (isBusy()) next();
      else refresh();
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
