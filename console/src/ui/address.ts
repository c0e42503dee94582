import { useParams, useSearchParams } from "react-router";

/** A view's state, kept in its address so that the view can be shared. */
export function useAddress() {
  const [search, setSearch] = useSearchParams();
  const get = (name: string) => search.get(name) || undefined;
  return {
    id: useParams().id ?? "",
    search,
    get,
    oneOf: <Value extends string>(name: string, values: readonly Value[]) => values.find((each) => each === get(name)),
    set(changes: Record<string, string | string[] | undefined>, replace = false) {
      const next = new URLSearchParams(search);
      for (const [name, values] of Object.entries(changes)) {
        next.delete(name);
        for (const value of [values].flat()) if (value) next.append(name, value);
      }
      setSearch(next, { replace, preventScrollReset: true, state: "adjusted" });
    },
  };
}

/** A filter's list from one optional choice. */
export const only = <Value>(value: Value | undefined) => (value === undefined ? undefined : [value]);

export const withQuery = (path: string, query: Record<string, string>) => `${path}?${new URLSearchParams(query)}`;

// In the query, since a subject is any text, and a path cannot hold "..".
export const subjectAddress = (name: string) => withQuery("/subjects/about", { name });

export const entityAddress = (name: string, subject?: string | null) =>
  withQuery("/entities/about", subject ? { name, subject } : { name });
