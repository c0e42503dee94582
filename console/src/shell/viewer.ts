import { createContext, use } from "react";
import { graphql, type ResultOf, type Role } from "../api/graphql";

export const ViewerQuery = graphql(`
  query Viewer {
    viewer { name role crew { name } }
    spaces { name permission }
    agents { name }
  }
`);

export const ViewerContext = createContext<ResultOf<typeof ViewerQuery> | null>(null);

export const KEEPERS = "Only a memory’s author or a curator of its space";

export const roleWrites = (role: Role) => role !== "READER" && role !== "AUDITOR";

/** Who is signed in. The flags only hide what the server would refuse. */
export function useViewer() {
  const known = use(ViewerContext);
  if (!known) throw new Error("No agent is signed in.");
  const { role } = known.viewer;
  const writes = roleWrites(role);
  const spacesWhere = (...permissions: string[]) =>
    known.spaces.filter((space) => permissions.includes(space.permission)).map((space) => space.name);
  return {
    ...known.viewer,
    agents: known.agents.map((agent) => agent.name),
    readable: spacesWhere("READ", "WRITE"),
    writable: writes ? spacesWhere("WRITE") : [],
    writes,
    isAdmin: role === "ADMIN",
    curates: role === "ADMIN" || role === "CURATOR",
    audits: role === "ADMIN" || role === "AUDITOR",
  };
}
