import { graphql } from "../api/graphql";
import { useApi } from "../api/hooks";
import { useAddress } from "../ui/address";
import { EntityLinks } from "../ui/entities";
import { AddressForm, Field } from "../ui/forms";
import { Card, Page } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

const Latest = graphql(
  `query LatestNames($subject: String) {
    memories(filter: { subject: $subject }, order: LAST_RECORDED, first: 50) { nodes { subject entities } }
  }`,
);
const Nearest = graphql(
  `query NearestNames($name: String!, $subject: String) {
    entity(name: $name, subject: $subject) { name }
    recall(query: $name, subject: $subject, limit: 10, effort: LOW) { hits { memory { subject entities } } }
  }`,
);

const MOST_NAMES = 80;

interface Naming {
  subject: string | null;
  entities: string[];
}

/** Those in the most memories first. A subject's own are known only within it. */
function namesIn(memories: Naming[], subject?: string): string[] {
  const names = memories.flatMap((each) => (!each.subject || each.subject === subject ? each.entities : []));
  const groups = [...Map.groupBy(names, (name) => name.toLowerCase()).values()];
  return groups
    .sort((a, b) => b.length - a.length)
    .flatMap((spellings) => spellings.slice(0, 1))
    .slice(0, MOST_NAMES);
}

export function Entities() {
  const address = useAddress();
  const [name, subject] = [address.get("q"), address.get("subject")];
  return (
    <Page title="Entities" lead="The people, organisations, places and things that memories name.">
      <AddressForm>
        <div className="search">
          <Field label="Find an entity" name="q" type="search" placeholder="Any of its names" defaultValue={name} />
          <button type="submit">Search</button>
        </div>
        <div className="filters">
          <Field label="Also within the subject" name="subject" defaultValue={subject} />
        </div>
      </AddressForm>
      {name ? <Found name={name} subject={subject} /> : <Lately subject={subject} />}
    </Page>
  );
}

function Lately({ subject }: { subject?: string }) {
  return (
    <Loaded query={useApi(Latest, { subject })}>
      {({ memories }) => (
        <Names title="Named in the latest memories" names={namesIn(memories.nodes, subject)} subject={subject} />
      )}
    </Loaded>
  );
}

function Found({ name, subject }: { name: string; subject?: string }) {
  return (
    <Loaded query={useApi(Nearest, { name, subject })}>
      {({ entity, recall }) => {
        const nearest = recall.hits.map((hit) => hit.memory);
        const others = namesIn(nearest, subject).filter((each) => each !== entity?.name);
        return (
          <>
            <Names title="With that name" names={entity ? [entity.name] : []} subject={subject} />
            {others.length > 0 && <Names title="Named in the nearest memories" names={others} subject={subject} />}
          </>
        );
      }}
    </Loaded>
  );
}

function Names({ title, names, subject }: { title: string; names: string[]; subject?: string }) {
  return (
    <Card title={title}>
      {names.length ? <EntityLinks names={names} subject={subject} /> : <Empty>None that this key may read.</Empty>}
    </Card>
  );
}
