import { useMemo } from "react";
import { Link, useNavigate } from "react-router";
import { End, Join, Part } from "../actions/entities";
import { RetractFact } from "../actions/retraction";
import { Brief, graphql, type ResultOf } from "../api/graphql";
import { useApi } from "../api/hooks";
import { Canvas } from "../graph/Canvas";
import { inWings, type Relation, relationsDrawing } from "../graph/relations";
import { useViewer } from "../shell/viewer";
import { entityAddress, subjectAddress, useAddress, withQuery } from "../ui/address";
import { Triple } from "../ui/entities";
import { counted, day } from "../ui/format";
import { Badge, Card, Page, WhoMay } from "../ui/layout";
import { Byline, MemoryLink, MemoryList } from "../ui/memory";
import { Empty, Loaded, Notice } from "../ui/states";

const Dated = graphql(
  `fragment Dated on Fact {
    id text validFrom validUntil relation
    head { name type aliases }
    tail { name type aliases }
    memory { ...Brief canChange }
    outdatedBy { memory { id } }
  }`,
  [Brief],
);
const EntityQuery = graphql(
  `query Entity($name: String!, $subject: String, $first: Int!) {
    entity(name: $name, subject: $subject) {
      name type aliases
      facts(first: $first) { ...Dated }
      formerFacts(first: $first) { ...Dated }
    }
  }`,
  [Dated],
);
const Mentions = graphql(
  `query Mentions($name: String!, $subject: String) { aboutEntity(name: $name, subject: $subject) { ...Brief } }`,
  [Brief],
);
type Dated = ResultOf<typeof Dated>;
type Known = NonNullable<ResultOf<typeof EntityQuery>["entity"]>;

const MOST_FACTS = 100;

const linksTwo = (fact: Dated): fact is Dated & Relation =>
  Boolean(fact.head && fact.tail && fact.relation && !/^(same.as|distinct.from)$/i.test(fact.relation));

export function Entity() {
  const address = useAddress();
  const [name, subject] = [address.get("name") ?? "", address.get("subject")];
  const query = useApi(EntityQuery, { name, subject, first: MOST_FACTS });
  const entity = query.data?.entity;
  const lead = (
    <>
      {entity?.type && <Badge of={entity.type} />} What this key may read of it
      {subject && (
        <>
          , with the memories <Link to={subjectAddress(subject)}>about {subject}</Link>
        </>
      )}
      .
    </>
  );
  const find = (
    <Link className="button" to={withQuery("/entities", subject ? { subject } : {})}>
      Find another
    </Link>
  );
  return (
    <Page title={entity?.name ?? name} lead={lead} actions={find}>
      <Loaded query={query}>
        {({ entity }) =>
          entity ? <Details entity={entity} subject={subject} /> : <Unknown name={name} subject={subject} />
        }
      </Loaded>
    </Page>
  );
}

/** A long document's keyphrase is no entity, but still leads to its memories. */
function Unknown({ name, subject }: { name: string; subject?: string }) {
  return (
    <Loaded query={useApi(Mentions, { name, subject })}>
      {({ aboutEntity }) =>
        aboutEntity.length ? (
          <Card title="Mentioned in">
            <MemoryList of={aboutEntity} />
          </Card>
        ) : (
          <Empty>No memory in force that this key may read names it.</Empty>
        )
      }
    </Loaded>
  );
}

interface Shown {
  entity: Known;
  subject?: string;
}

function Details({ entity, subject }: Shown) {
  const relations = useMemo(() => [...entity.facts, ...entity.formerFacts].filter(linksTwo), [entity]);
  return (
    <>
      {Math.max(entity.facts.length, entity.formerFacts.length) === MOST_FACTS && (
        <Notice>
          <p>
            At most {MOST_FACTS} facts that hold are shown, and as many that held: relations first, then the latest.
          </p>
        </Notice>
      )}
      {relations.length > 0 && <Neighbours entity={entity} subject={subject} relations={relations} />}
      <div className="split">
        <Timeline of={[...entity.facts, ...entity.formerFacts]} />
        <div className="stack">
          <Relations of={relations} subject={subject} />
          <Aliases entity={entity} subject={subject} />
        </div>
      </div>
    </>
  );
}

function Neighbours({ entity, subject, relations }: Shown & { relations: Relation[] }) {
  const navigate = useNavigate();
  const { drawing, centre, omitted } = useMemo(
    () => relationsDrawing(entity, relations, (name) => entityAddress(name, subject)),
    [entity, relations, subject],
  );
  function open(id: string) {
    const address = drawing.nodes.find((node) => node.id === id)?.address;
    if (address && id !== centre) navigate(address);
  }
  const note = omitted > 0 && <span className="muted">Not drawn: {counted(omitted, "neighbour")}</span>;
  return (
    <Card title="Neighbours" actions={note}>
      <Canvas drawing={drawing} layout={inWings} choose={open} still />
    </Card>
  );
}

function Relations({ of, subject }: { of: (Dated & Relation)[]; subject?: string }) {
  const { curates } = useViewer();
  return (
    <Card title="Relations">
      {!of.length && <p className="muted">None is known.</p>}
      <ul className="list profile">
        {of.map((fact) => (
          <li key={fact.id}>
            <div className="summary">
              <Triple of={fact} subject={subject} />
              <div className="byline">
                {fact.validUntil && <Badge of="ENDED" />}
                {fact.memory.suspect && <Badge of="SUSPECT" />}
                <Link to={`/memories/${fact.memory.id}`}>
                  {fact.validUntil
                    ? `${day(fact.validFrom)} to ${day(fact.validUntil)}`
                    : `Since ${day(fact.validFrom)}`}
                </Link>
              </div>
            </div>
            <div className="row">
              {curates && !fact.validUntil && <End of={fact} />}
              {fact.memory.canChange && <RetractFact fact={fact} />}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Aliases({ entity: { name, aliases }, subject }: Shown) {
  const { curates } = useViewer();
  return (
    <Card title="Other names" actions={curates && <Join name={name} subject={subject} />}>
      {!aliases.length && <p className="muted">None is known.</p>}
      <ul className="list">
        {aliases.map((alias) => (
          <li key={alias}>
            <bdi>{alias}</bdi>
            {curates && <Part name={name} alias={alias} subject={subject} />}
          </li>
        ))}
      </ul>
      {!curates && <WhoMay>Only a curator may join or part names here, or end a relation.</WhoMay>}
    </Card>
  );
}

/** A sentence with several relations is one entry, which has ended once they all have. */
function Timeline({ of }: { of: Dated[] }) {
  const latestFirst = of.toSorted((a, b) => Date.parse(b.validFrom) - Date.parse(a.validFrom));
  const sentences = [...Map.groupBy(latestFirst, (fact) => fact.memory.id + fact.text).values()];
  const entries = sentences.flatMap((facts) => facts.find((fact) => !fact.validUntil) ?? facts.slice(0, 1));
  return (
    <Card title="Timeline">
      <ol className="timeline">
        {entries.map(({ id, text, validFrom, validUntil, relation, memory, outdatedBy }) => (
          <li key={id} data-tone={validUntil ? "ENDED" : "ACCENT"}>
            <time dateTime={validFrom}>{day(validFrom)}</time>
            <div className="summary">
              <MemoryLink memory={{ ...memory, content: text }} bylined />
              <Byline memory={memory} undated>
                {validUntil && <Badge of="ENDED">{`${relation ? "Ended" : "Outdated"} ${day(validUntil)}`}</Badge>}
                {outdatedBy && <Link to={`/memories/${outdatedBy.memory.id}`}>by this memory</Link>}
              </Byline>
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
