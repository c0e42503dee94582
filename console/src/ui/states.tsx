import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import type { Pages } from "../api/hooks";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return (
    <div className="empty">
      <Inbox size={22} />
      <p>{children}</p>
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  return (
    <div className="notice" data-tone="RETRACTED" role="alert">
      <CircleAlert size={16} />
      <p>{error.message}</p>
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Notice({ tone = "QUARANTINED", children }: { tone?: string; children: ReactNode }) {
  return (
    <div className="notice" data-tone={tone} role="note">
      {children}
    </div>
  );
}

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, "data" | "error"> & { refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** A failed reload keeps what was shown, under its error. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>) {
  return (
    <>
      {query.error && <Failure error={query.error} retry={query.refetch} />}
      {query.data === undefined ? !query.error && <Loading /> : children(query.data)}
    </>
  );
}

interface PagedProps<Node> {
  pages: Pages<Node>;
  empty: ReactNode;
  children: (nodes: Node[]) => ReactNode;
}

export function Paged<Node>({ pages: { query, nodes }, empty, children }: PagedProps<Node>) {
  return (
    <Loaded query={query}>
      {() => (
        <>
          {nodes.length ? children(nodes) : <Empty>{empty}</Empty>}
          {query.hasNextPage && (
            <button type="button" className="more" disabled={query.isFetching} onClick={() => query.fetchNextPage()}>
              Show more
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}
