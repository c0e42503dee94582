import { Link } from "react-router";
import { Brief, graphql, KINDS, type ResultOf, STATUSES, TIERS } from "../api/graphql";
import { useApi } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { withQuery } from "../ui/address";
import { actionTone, counted, words } from "../ui/format";
import { Live } from "../ui/Live";
import { Badge, Bar, Card, Page, Time } from "../ui/layout";
import { MemoryLink, Summary } from "../ui/memory";
import { Empty, Loaded } from "../ui/states";
import { NoConflicts, Proposal, ProposalList } from "./Review";
import { Tasks } from "./Tasks";

const MOST_COUNTED = 100;
const MOST_SHOWN = 3;

const OverviewQuery = graphql(
  `query Overview($statuses: [Status!], $first: Int!, $shown: Int!) {
    changeCursor
    memories(filter: { statuses: $statuses }, first: 1) { uncheckedCount counts { kind tier status count space { name } } }
    recentChanges(first: 10) { cursor action at agent { name } memory { id content suspect } promotion { id content memory { content } } }
    pending: promotions(statuses: [PENDING], first: $first) { nodes { id } }
    promotions(statuses: [PENDING], first: $shown) { nodes { ...Proposal } }
    conflicts(first: $first) { newer { ...Brief } older { ...Brief } }
    overdueRetractions { id reason awaited { agent { name } overdue } }
    workers { name lastRunAt lastError }
  }`,
  [Brief, Proposal],
);
type Data = ResultOf<typeof OverviewQuery>;
type Counts = Data["memories"]["counts"];

const sum = (counts: Counts) => counts.reduce((total, each) => total + each.count, 0);

export function Overview() {
  const viewer = useViewer();
  const query = useApi(OverviewQuery, { statuses: STATUSES, shown: MOST_SHOWN, first: MOST_COUNTED + 1 });
  return (
    <Page title="Overview" lead={`What ${viewer.name} can see of the crew ${viewer.crew.name}.`}>
      <Loaded query={query}>
        {({ memories: { counts, uncheckedCount }, promotions, conflicts, ...data }) => {
          const active = counts.filter((each) => each.status === "ACTIVE");
          const quarantined = sum(counts.filter((each) => each.status === "QUARANTINED"));
          return (
            <>
              <div className="tiles">
                <Tile to="/memories" label="Active memories" count={sum(active)} />
                <Tile
                  to="/review"
                  label="Pending reviews"
                  count={data.pending.nodes.length}
                  most={MOST_COUNTED}
                  tone="ACCENT"
                />
                <Tile
                  to="/review/conflicts"
                  label="Open conflicts"
                  count={conflicts.length}
                  most={MOST_COUNTED}
                  tone="RETRACTED"
                />
                <Tile to="/memories?status=QUARANTINED" label="In quarantine" count={quarantined} tone="QUARANTINED" />
              </div>
              <Tasks />
              {data.overdueRetractions.length > 0 && <Overdue of={data.overdueRetractions} />}
              <div className="columns">
                <Shares by="kind" values={KINDS} counts={active} />
                <Shares by="tier" values={TIERS} counts={active} />
                <Shares by="space" values={viewer.readable} counts={active} />
              </div>
              <div className="columns">
                <Activity changes={data.recentChanges} cursor={data.changeCursor} />
                <div className="stack">
                  <Card title="Pending reviews" actions={<Link to="/review">See all</Link>}>
                    {promotions.nodes.length ? (
                      <ProposalList of={promotions.nodes} />
                    ) : (
                      <Empty>Nothing waits for review.</Empty>
                    )}
                  </Card>
                  <Card title="Open conflicts" actions={<Link to="/review/conflicts">See all</Link>}>
                    {conflicts.length ? (
                      <ul className="list">
                        {conflicts.slice(0, MOST_SHOWN).map(({ newer, older }) => (
                          <li key={newer.id + older.id}>
                            <div className="pair">
                              <Summary memory={newer} />
                              <Summary memory={older} />
                            </div>
                          </li>
                        ))}
                      </ul>
                    ) : (
                      <NoConflicts unchecked={uncheckedCount} />
                    )}
                  </Card>
                  <Workers of={data.workers} />
                </div>
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Tile({
  to,
  label,
  count,
  most = Number.POSITIVE_INFINITY,
  tone,
}: {
  to: string;
  label: string;
  count: number;
  most?: number;
  tone?: string;
}) {
  return (
    <Link to={to} className="card tile" data-tone={count ? tone : undefined}>
      <span>{label}</span>
      <strong>{count > most ? `${most}+` : count.toLocaleString("en")}</strong>
    </Link>
  );
}

function Shares({ by, values, counts }: { by: "kind" | "tier" | "space"; values: string[]; counts: Counts }) {
  return (
    <Card title={`By ${by}`}>
      <div className="bars">
        {values.map((value) => {
          const count = sum(counts.filter((each) => (by === "space" ? each.space.name : each[by]) === value));
          const label = (
            <Link to={withQuery("/memories", { [by]: value })}>{by === "space" ? value : words(value)}</Link>
          );
          return (
            <Bar
              key={value}
              label={label}
              share={count / (sum(counts) || 1)}
              value={count.toLocaleString("en")}
              tone={by === "space" ? "ACCENT" : value}
            />
          );
        })}
      </div>
    </Card>
  );
}

function Activity({ changes, cursor }: { changes: Data["recentChanges"]; cursor: string }) {
  return (
    <Card title="Recent activity" actions={<Live cursor={cursor} />}>
      {changes.length ? (
        <ul className="activity">
          {changes.map(({ cursor, action, at, agent, memory, promotion }) => (
            <li key={cursor} data-tone={actionTone(action)}>
              <i />
              <span>
                <strong>{agent?.name ?? "The server"}</strong> · {words(action)}
              </span>
              <Time at={at} />
              {memory ? (
                <MemoryLink memory={memory} />
              ) : (
                promotion && (
                  <Link className="quote" to={`/review/${promotion.id}`}>
                    {promotion.content ?? promotion.memory?.content ?? "See the promotion"}
                  </Link>
                )
              )}
            </li>
          ))}
        </ul>
      ) : (
        <Empty>Nothing has happened yet. What agents write appears here as they write it.</Empty>
      )}
    </Card>
  );
}

function Overdue({ of }: { of: Data["overdueRetractions"] }) {
  return (
    <Card title="Rechecks left to a curator">
      <ul className="list">
        {of.map(({ id, reason, awaited }) => (
          <li key={id}>
            <div className="summary">
              <Link className="quote" dir="auto" to={`/audit/retractions/${id}`}>
                {reason ?? "See the retraction"}
              </Link>
              <div className="byline">
                {awaited
                  .filter(({ overdue }) => overdue > 0)
                  .map(({ agent, overdue }) => (
                    <Badge key={agent.name} of="SUSPECT">
                      {agent.name}: {counted(overdue, "recheck")}
                    </Badge>
                  ))}
              </div>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Workers({ of }: { of: Data["workers"] }) {
  return (
    <Card
      title="Workers"
      actions={
        of.some((each) => each.lastError) ? (
          <Badge of="FAILURE">Failing</Badge>
        ) : (
          of.some((each) => each.lastRunAt) && <Badge of="GOOD">Healthy</Badge>
        )
      }
    >
      <ul className="workers">
        {of.map(({ name, lastRunAt, lastError }) => (
          <li key={name}>
            <i data-tone={lastError ? "FAILURE" : lastRunAt ? "GOOD" : "IDLE"} />
            <span>{words(name)}</span>
            <span className="muted small">
              {lastError ? "failing" : lastRunAt ? <Time at={lastRunAt} /> : "not run yet"}
            </span>
          </li>
        ))}
      </ul>
      {of.map(
        ({ name, lastError }) =>
          lastError && (
            <p key={name} className="small">
              <strong>{words(name)}:</strong> {lastError}
            </p>
          ),
      )}
    </Card>
  );
}
