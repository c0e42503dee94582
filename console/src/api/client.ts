import type { TadaDocumentNode } from "gql.tada";
import { print } from "graphql";
import { type ClientOptions, createClient } from "graphql-ws";
import { BASE } from "./base";
import { credentials } from "./key";

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

interface Reply<Result> {
  data: Result;
  errors?: { message: string; extensions?: { code?: string } }[];
}

async function reach(path: string, request: RequestInit): Promise<Response> {
  const response = await fetch(BASE + path, request).catch((cause: Error) => {
    throw new ApiError("UNAVAILABLE", `The server cannot be reached (${cause.message}).`);
  });
  if (!response.ok) throw new ApiError("UNAVAILABLE", `The server answered with HTTP ${response.status}.`);
  return response;
}

export async function send<Result, Variables>(
  document: TadaDocumentNode<Result, Variables>,
  variables: NoInfer<Variables>,
  key?: string,
): Promise<Result> {
  const response = await reach("/graphql", {
    method: "POST",
    headers: { ...credentials(key), "Content-Type": "application/json" },
    body: JSON.stringify({ query: print(document), variables }),
  });
  const { data, errors }: Reply<Result> = await response.json();
  if (errors?.[0]) throw new ApiError(errors[0].extensions?.code ?? "INTERNAL", errors[0].message);
  return data;
}

export const fetchAttachment = async (path: string) => (await reach(path, { headers: credentials() })).blob();

export const openSocket = (options: Partial<ClientOptions> = {}) =>
  createClient({
    url: `${location.origin.replace(/^http/, "ws")}${BASE}/graphql`,
    connectionParams: credentials(),
    ...options,
  });
