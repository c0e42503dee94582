import type { TadaDocumentNode } from "gql.tada";
import { print } from "graphql";
import { type ClientOptions, createClient } from "graphql-ws";
import { BASE } from "./base";
import { credentials } from "./key";
import { plainly } from "./wording";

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
  errors?: { message: string; extensions?: { code?: string; field?: string } }[];
}

/** Whether a change that failed so may have been made all the same. */
export const isInconclusive = (error: unknown) =>
  error instanceof ApiError && ["UNAVAILABLE", "INTERNAL"].includes(error.code);

function unreachable(): never {
  throw new ApiError("UNAVAILABLE", "The server cannot be reached.");
}

async function reach(path: string, request: RequestInit): Promise<Response> {
  const response = await fetch(BASE + path, request).catch(unreachable);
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
  const { data, errors }: Reply<Result> = await response.json().catch(unreachable);
  const error = errors?.[0];
  if (error) throw new ApiError(error.extensions?.code ?? "INTERNAL", plainly(error.message, error.extensions?.field));
  return data;
}

export const fetchAttachment = async (path: string) => (await reach(path, { headers: credentials() })).blob();

export const openSocket = (options: Partial<ClientOptions> = {}) =>
  createClient({
    url: `${location.origin.replace(/^http/, "ws")}${BASE}/graphql`,
    connectionParams: credentials(),
    ...options,
  });
