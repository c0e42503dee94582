import { initGraphQLTada, type ResultOf } from "gql.tada";
import type { introspection } from "./schema.d.ts";

export const graphql = initGraphQLTada<{
  introspection: introspection;
  disableMasking: true;
  scalars: { ID: string; DateTime: string; JSON: unknown; Base64: string };
}>();

export type { ResultOf };
export type Kind = ReturnType<typeof graphql.scalar<"Kind">>;
export type Status = ReturnType<typeof graphql.scalar<"Status">>;
export type Tier = ReturnType<typeof graphql.scalar<"Tier">>;
export type Role = ReturnType<typeof graphql.scalar<"Role">>;
export type Action = ReturnType<typeof graphql.scalar<"Action">>;

export const KINDS: Kind[] = ["WORKING", "EPISODIC", "SEMANTIC", "PROCEDURAL", "PERCEPTUAL"];
export const STATUSES: Status[] = ["ACTIVE", "SUPERSEDED", "QUARANTINED", "RETRACTED"];
export const TIERS: Tier[] = ["HOT", "ARCHIVE"];
export const ROLES: Role[] = ["READER", "MEMBER", "CURATOR", "AUDITOR", "ADMIN"];

/** What every list and graph shows of a memory. */
export const Brief = graphql(`
  fragment Brief on Memory {
    id content kind status suspect tier subject speaker occurredAt createdAt
    author { name }
    space { name }
  }
`);
export type Brief = ResultOf<typeof Brief>;
