import { Link } from "react-router";
import { verb } from "../graph/relations";
import { entityAddress } from "./address";
import { shortened } from "./format";

interface Within {
  subject: string | null | undefined;
}

export function EntityLink({ name, subject }: Within & { name: string }) {
  return (
    <Link to={entityAddress(name, subject)}>
      <bdi>{shortened(name, 60)}</bdi>
    </Link>
  );
}

export function EntityLinks({ names, subject }: Within & { names: string[] }) {
  return (
    <span className="row names">
      {names.map((name) => (
        <EntityLink key={name} name={name} subject={subject} />
      ))}
    </span>
  );
}

interface Related {
  head: { name: string } | null;
  relation: string | null;
  tail: { name: string } | null;
}

export function Triple({ of: { head, relation, tail }, subject }: Within & { of: Related }) {
  if (!(head && relation && tail)) return null;
  return (
    <span>
      <EntityLink name={head.name} subject={subject} /> <bdi>{verb(relation)}</bdi>{" "}
      <EntityLink name={tail.name} subject={subject} />
    </span>
  );
}
