import { MutationCache, QueryCache, QueryClient, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import type { TadaDocumentNode } from "gql.tada";
import { type DocumentNode, getOperationAST, print } from "graphql";
import { useEffect } from "react";
import { useLocation } from "react-router";
import { visitOf } from "../shell/place";
import { ApiError, send } from "./client";
import { signOut, storedKey } from "./key";

function leaveIfRevoked(error: Error) {
  if (error instanceof ApiError && error.code === "UNAUTHENTICATED" && storedKey()) signOut();
}

export const cache = new QueryClient({
  queryCache: new QueryCache({ onError: leaveIfRevoked }),
  mutationCache: new MutationCache({ onError: leaveIfRevoked }),
  defaultOptions: {
    // Every read leaves a receipt, so none is made unasked. And a server on loopback answers without a network.
    queries: { retry: false, refetchOnWindowFocus: false, refetchOnReconnect: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const refresh = () => cache.invalidateQueries();

export function queryFor<Result, Variables>(
  document: TadaDocumentNode<Result, Variables>,
  variables: NoInfer<Variables>,
) {
  return { queryKey: [print(document), variables], queryFn: () => send(document, variables) };
}

export function useApi<Result, Variables>(
  document: TadaDocumentNode<Result, Variables>,
  variables: NoInfer<Variables>,
) {
  return useQuery(queryFor(document, variables));
}

/** For a question in the address. Each time that it is asked is a visit of its own, with an answer of its own. */
export function useAnswer<Result, Variables>(
  document: TadaDocumentNode<Result, Variables>,
  variables: NoInfer<Variables>,
) {
  const { queryKey, queryFn } = queryFor(document, variables);
  return useQuery({ queryKey: [...queryKey, useLocation().key], queryFn });
}

interface Connection<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

const nameOf = (document: DocumentNode) => getOperationAST(document)?.name?.value;

export function usePages<Result, Variables extends { after?: string | null }, Node>(
  document: TadaDocumentNode<Result, Variables>,
  variables: NoInfer<Variables>,
  connection: (result: Result) => Connection<Node> | undefined,
) {
  const query = useInfiniteQuery({
    queryKey: [print(document), variables, "pages"],
    queryFn: ({ pageParam }) => send(document, { ...variables, after: pageParam }),
    gcTime: Number.POSITIVE_INFINITY, // So that Back finds every page, and so its place, however long after.
    initialPageParam: null as string | null,
    getNextPageParam: (last) => {
      const page = connection(last)?.pageInfo;
      return page?.hasNextPage ? page.endCursor : null;
    },
  });
  // A reload empties the cache, so the tab also notes how many pages each visit has shown.
  const place = JSON.stringify(["pages", visitOf(useLocation()), nameOf(document), variables]);
  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const shown = query.data?.pages.length ?? 0;
  useEffect(() => {
    const before = Number(sessionStorage.getItem(place) ?? 1);
    if (shown > before) sessionStorage.setItem(place, String(shown));
    else if (shown < before && hasNextPage && !isFetching && !isError) fetchNextPage();
  }, [place, shown, hasNextPage, isFetching, isError, fetchNextPage]);
  const nodes = query.data?.pages.flatMap((page) => connection(page)?.nodes ?? []) ?? [];
  return { query, nodes, first: query.data?.pages[0] };
}

export type Pages<Node> = Omit<ReturnType<typeof usePages<unknown, object, Node>>, "first">;
