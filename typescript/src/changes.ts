import { createClient } from "graphql-ws";
import { backOff, type Connection } from "./connection.js";
import { CrewmindError, isUnavailable } from "./errors.js";
import * as api from "./generated.js";

export type Change = api.ChangesSubscription["changes"];

export interface ChangesOptions extends api.ChangesSubscriptionVariables {
  /** Ends the feed, also while it waits. */
  signal?: AbortSignal;
}

/** A dropped socket is opened again from the last change that was given, so none is missed or repeated. */
export async function* follow(connection: Connection, { after, actions, signal }: ChangesOptions) {
  const present = async () =>
    (await connection.graphql<api.ChangeCursorQuery>(String(api.ChangeCursorDocument), {}, true)).changeCursor;
  let cursor = after ?? (await present());
  let failures = 0;
  while (!signal?.aborted) {
    const socket = createClient({
      url: `${connection.url.replace(/^http/, "ws")}/graphql`,
      connectionParams: connection.headers,
      webSocketImpl: connection.webSocket,
      retryAttempts: 0,
    });
    socket.on("connected", () => {
      failures = 0;
    });
    const query = String(api.ChangesDocument);
    const results = socket.iterate<api.ChangesSubscription>({ query, variables: { after: cursor, actions } });
    const stop = () => results.return?.();
    signal?.addEventListener("abort", stop);
    let cause: unknown;
    try {
      for await (const { data, errors } of results) {
        if (errors?.[0]) throw CrewmindError.from(errors[0]);
        if (!data) continue;
        cursor = data.changes.cursor;
        yield data.changes;
      }
    } catch (error) {
      cause = Array.isArray(error) ? CrewmindError.from(error[0]) : error;
      if (cause instanceof CrewmindError && !isUnavailable(cause)) throw cause;
    } finally {
      signal?.removeEventListener("abort", stop);
      await Promise.resolve(socket.dispose()).catch(() => "It never opened, which the loop has reported.");
    }
    if (signal?.aborted) return;
    await present(); // A refused socket gives no reason. A request does, if the key is at fault.
    if (failures >= connection.retries) {
      throw new CrewmindError("UNAVAILABLE", `The change feed at ${connection.url} cannot be kept open.`, { cause });
    }
    await backOff(failures++);
  }
}
