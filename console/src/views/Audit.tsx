import type { TadaDocumentNode } from "gql.tada";
import { parse } from "graphql";
import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { type Action, graphql } from "../api/graphql";
import { useApi, usePages } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { only, useAddress } from "../ui/address";
import { actionTone, counted, words } from "../ui/format";
import { Filter } from "../ui/forms";
import { Badge, Card, Page, Table, Tabs, Time } from "../ui/layout";
import { Empty, Loaded, Notice, Paged } from "../ui/states";

const Chain = graphql(
  `query Chain { verifyAudit { intact events head { sequence hash } problem { sequence memoryId description } } }`,
);
// Asked of the server, so that the filter always offers every action. gql.tada does not type introspection.
const Actions: TadaDocumentNode<{ __type: { enumValues: { name: string }[] } }, object> = parse(
  `{ __type(name: "Action") { enumValues { name } } }`,
);
const Events = graphql(`
  query Events($filter: EventFilter, $after: String) {
    events(filter: $filter, newestFirst: true, after: $after) {
      nodes { sequence at action memoryId target detail hash agent { name } space { name owner { name } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

export const AUDITORS_ONLY = "Only an auditor or an admin may read the audit log.";

export function AuditPage({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  return (
    <Page title="Audit" lead="Every change, in a chain that shows tampering." actions={actions}>
      <Tabs links={{ "Event log": "/audit", Retractions: "/audit/retractions" }} />
      {children}
    </Page>
  );
}

export function Audit() {
  return (
    <AuditPage>
      {useViewer().audits ? (
        <>
          <ChainState />
          <EventLog />
        </>
      ) : (
        <Empty>{AUDITORS_ONLY}</Empty>
      )}
    </AuditPage>
  );
}

function ChainState() {
  const query = useApi(Chain, {});
  const again = (
    <button type="button" disabled={query.isFetching} onClick={() => query.refetch()}>
      Verify again
    </button>
  );
  return (
    <Loaded query={query}>
      {({ verifyAudit: { intact, events, head, problem } }) =>
        intact ? (
          <Notice tone="GOOD">
            <ShieldCheck size={20} />
            <p>
              <strong>The chain is intact.</strong> {counted(events, "event")} checked.
              <br />
              <span className="muted small">
                Head {head?.sequence}: {head?.hash}
              </span>
            </p>
            {again}
          </Notice>
        ) : (
          <Notice tone="RETRACTED">
            <ShieldAlert size={20} />
            <p>
              <strong>The chain is broken{problem?.sequence ? ` at event ${problem.sequence}` : ""}.</strong>{" "}
              {problem?.description} {problem?.memoryId && <StoryLink id={problem.memoryId} />}
            </p>
            {again}
          </Notice>
        )
      }
    </Loaded>
  );
}

export function StoryLink({ id }: { id: string }) {
  return <Link to={`/audit/memories/${id}`}>Memory&nbsp;{id.slice(-6)}</Link>;
}

const details = (detail: unknown) =>
  Object.entries(detail ?? {})
    .map(([name, value]) => `${name}: ${typeof value === "object" ? JSON.stringify(value) : value}`)
    .join(", ");

export function EventLog({ memory }: { memory?: string }) {
  const address = useAddress();
  const actions = useApi(Actions, {}).data?.__type.enumValues.map((each) => each.name);
  const filter = { memory, agent: address.get("agent"), actions: only(address.get("action") as Action | undefined) };
  const pages = usePages(Events, { filter }, (result) => result.events);
  const filters = (
    <>
      <Filter label="Agent" name="agent" names={useViewer().agents} />
      <Filter label="Action" name="action" values={actions} />
    </>
  );
  return (
    <Card title="Events" actions={filters}>
      <Paged pages={pages} empty="No event matches.">
        {(nodes) => (
          <Table columns={["No.", "When", "Agent", "Action", "Space", "Concerns", "Hash"]}>
            {nodes.map(({ sequence, at, agent, action, space, memoryId, target, detail, hash }) => (
              <tr key={sequence}>
                <td className="muted">{sequence}</td>
                <td>
                  <Time at={at} exact />
                </td>
                <td>{agent?.name ?? <span className="muted">server</span>}</td>
                <td>
                  <Badge of={actionTone(action)}>{words(action)}</Badge>
                </td>
                <td>{space?.owner ? `${space.owner.name}’s private` : space?.name}</td>
                <td>
                  {memoryId && <StoryLink id={memoryId} />}{" "}
                  {target && action.startsWith("RETRACTION") && (
                    <Link to={`/audit/retractions/${target}`}>Its reach</Link>
                  )}{" "}
                  <span className="muted small">{details(detail)}</span>
                </td>
                <td>
                  <code title={hash}>{hash.slice(0, 8)}</code>
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </Card>
  );
}
