import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { HoldingsQuery, isUnknown, NO_SUBJECT } from "../actions/erasure";
import { graphql, STATUSES } from "../api/graphql";
import { queryFor } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { withQuery } from "../ui/address";
import { Notice } from "../ui/states";

const Traces = graphql(`
  query Traces($subject: String!, $statuses: [Status!]) {
    memories(filter: { subject: $subject, statuses: $statuses }, first: 0) { totalCount }
    sessions(subject: $subject, first: 1) { nodes { id } }
  }
`);

/** An auditor learns what the whole crew holds, and any other key whether it may read anything. */
export function useSubject(subject: string) {
  const { audits } = useViewer();
  const held = useQuery({ ...queryFor(HoldingsQuery, { subject }), enabled: audits }).data?.holdings;
  const own = useQuery({ ...queryFor(Traces, { subject, statuses: STATUSES }), enabled: !audits }).data;
  return { held, unknown: held ? isUnknown(held) : own?.memories.totalCount === 0 && !own.sessions.nodes.length };
}

/** Tells a mistyped subject from one about which nothing matches. */
export function UnknownSubject({ subject }: { subject: string }) {
  const { held, unknown } = useSubject(subject);
  return (
    unknown && (
      <Notice>
        <p>
          {NO_SUBJECT} {!held && "Or this key may read nothing about it."}
        </p>
        <Link className="button" to={withQuery("/subjects", { q: subject.trim() })}>
          Search the subjects
        </Link>
      </Notice>
    )
  );
}
