import type { TadaDocumentNode, VariablesOf } from "gql.tada";
import { parse } from "graphql";
import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { type Action, graphql } from "../api/graphql";
import { useApi } from "../api/hooks";
import { Activity } from "../audit/Activity";
import { PeriodFields, usePeriod } from "../audit/asking";
import { ActionBadge, details, Logged, StoryLink, spaceName, Target, targetOf, timeColumn } from "../audit/cells";
import { Listing, plain } from "../audit/Listing";
import { useViewer } from "../shell/viewer";
import { only, useAddress } from "../ui/address";
import { counted } from "../ui/format";
import { AddressForm, Filter } from "../ui/forms";
import { Page, Tabs } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/states";

const Chain = graphql(
  `query Chain { verifyAudit { intact events receipts head { sequence hash } problem { sequence memoryId description } } }`,
);
// Asked of the server, so that the filter always offers every action. gql.tada does not type introspection.
const Actions: TadaDocumentNode<{ __type: { enumValues: { name: string }[] } }, object> = parse(
  `{ __type(name: "Action") { enumValues { name } } }`,
);
const Events = graphql(
  `query Events($filter: EventFilter, $first: Int! = 50, $after: String) {
    events(filter: $filter, newestFirst: true, first: $first, after: $after) {
      nodes { ...Logged }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  [Logged],
);

export const AUDITORS_ONLY = "Only an auditor or an admin may read the audit log.";

export function AuditPage({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  return (
    <Page title="Audit" lead="Every change and every read, in a chain that shows tampering." actions={actions}>
      <Tabs
        links={{
          "Event log": "/audit",
          Search: "/audit/search",
          Questions: "/audit/questions",
          Retractions: "/audit/retractions",
        }}
      />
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
          <Log />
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
      {({ verifyAudit: { intact, events, receipts, head, problem } }) =>
        intact ? (
          <Notice tone="GOOD">
            <ShieldCheck size={20} />
            <p>
              <strong>The chain is intact.</strong> {counted(events, "event")} and {counted(receipts, "receipt")}{" "}
              checked.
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

/** With one agent chosen, and no action, its reads are listed among its events. */
function Log() {
  const address = useAddress();
  const actions = useApi(Actions, {}).data?.__type.enumValues.map((each) => each.name);
  const [agent, action] = [address.get("agent"), address.get("action") as Action | undefined];
  const period = usePeriod();
  return (
    <>
      <AddressForm>
        <div className="filters">
          <Filter label="Agent" name="agent" names={useViewer().agents} />
          <Filter label="Action" name="action" values={actions} />
          <PeriodFields />
          <button type="submit">Set the period</button>
        </div>
      </AddressForm>
      {agent && !action ? (
        <Activity agent={agent} />
      ) : (
        <EventLog filter={{ agent, actions: only(action), ...period }} />
      )}
    </>
  );
}

export function EventLog({ filter }: Pick<VariablesOf<typeof Events>, "filter">) {
  return (
    <Listing<typeof Events>
      title="Events"
      document={Events}
      variables={{ filter }}
      empty="No event matches."
      columns={[
        plain("No.", (event) => event.sequence),
        timeColumn("When", (event) => event.at),
        plain("Agent", (event) => event.agent?.name ?? "server"),
        {
          title: "Action",
          show: (event) => <ActionBadge action={event.action} />,
          save: { Action: (event) => event.action },
        },
        plain("Space", (event) => spaceName(event.space)),
        {
          title: "Concerns",
          show: (event) => (
            <span className="row">
              {event.memoryId && <StoryLink id={event.memoryId} />}
              <Target event={event} />
            </span>
          ),
          save: { Memory: (event) => event.memoryId, Target: targetOf, Detail: details },
        },
        {
          title: "Hash",
          show: ({ hash }) => <code title={hash}>{hash.slice(0, 8)}</code>,
          save: { Hash: (event) => event.hash },
        },
      ]}
    />
  );
}
