import { Link, useNavigate } from "react-router";
import { EraseSubject } from "../actions/erasure";
import { send } from "../api/client";
import { graphql, KINDS, type ResultOf, STATUSES } from "../api/graphql";
import { usePages } from "../api/hooks";
import { useViewer } from "../shell/viewer";
import { subjectAddress, useAddress } from "../ui/address";
import { Act } from "../ui/Dialog";
import { download } from "../ui/download";
import { memories } from "../ui/format";
import { Field, submitted } from "../ui/forms";
import { Card, Page } from "../ui/layout";
import { Paged } from "../ui/states";
import { Holdings } from "./Holdings";
import { Listed } from "./Memories";
import { Profile } from "./Profile";
import { SessionTable } from "./Sessions";

const SubjectsQuery = graphql(
  `query Subjects($after: String) { subjects(after: $after) { nodes { name memoryCount } pageInfo { hasNextPage endCursor } } }`,
);
const Export = graphql(
  `query Export($subject: String!, $wholeCrew: Boolean!, $after: String) {
    export(subject: $subject, wholeCrew: $wholeCrew, after: $after) { lines pageInfo { hasNextPage endCursor } }
  }`,
);

const LEAD = "This subject’s conversations, and what was learned from them.";
const PARTIAL = "The page and its export have what this key may read. A privacy request needs an admin’s.";

export function Subjects() {
  const navigate = useNavigate();
  return (
    <Page title="Subjects" lead="The people, customers and projects that memories are about.">
      <form className="card" onSubmit={submitted((form) => navigate(subjectAddress(form.text("name"))))}>
        <div className="search">
          <Field label="Go to a subject" name="name" placeholder="Its exact identifier" required />
          <button type="submit">Open</button>
        </div>
      </form>
      <div className="card">
        <Paged
          pages={usePages(SubjectsQuery, {}, (result) => result.subjects)}
          empty="No memory that this key may read has a subject."
        >
          {(nodes) => (
            <ul className="list">
              {nodes.map(({ name, memoryCount }) => (
                <li key={name}>
                  <Link to={subjectAddress(name)}>{name}</Link>
                  <span className="figure">{memories(memoryCount)}</span>
                </li>
              ))}
            </ul>
          )}
        </Paged>
      </div>
    </Page>
  );
}

async function saveExport(subject: string, wholeCrew: boolean) {
  const parts: string[] = [];
  for (let after: string | null = null, more = true; more; ) {
    const page: ResultOf<typeof Export>["export"] = (await send(Export, { subject, wholeCrew, after })).export;
    parts.push(...page.lines.map((line) => `${line}\n`));
    [after, more] = [page.pageInfo.endCursor, page.pageInfo.hasNextPage];
  }
  download(`${subject}.jsonl`, parts);
}

export function Subject() {
  const subject = useAddress().get("name");
  const navigate = useNavigate();
  const { isAdmin, audits } = useViewer();
  if (!subject) return <Subjects />;
  const actions = (
    <>
      <Act label="Export" run={() => saveExport(subject, audits)} />
      {isAdmin && <EraseSubject subject={subject} done={() => navigate("/subjects")} />}
    </>
  );
  return (
    <Page title={subject} lead={audits ? LEAD : `${LEAD} ${PARTIAL}`} actions={actions}>
      {audits && <Holdings key={subject} subject={subject} />}
      <Profile subject={subject} />
      <Card title="Conversations">
        <SessionTable subject={subject} />
      </Card>
      <div className="columns">
        <Listed
          title="Working"
          filter={{ subject, kinds: ["WORKING"], tiers: ["HOT"] }}
          empty="No conversation is under way."
        />
        <Listed
          title="Long term"
          filter={{ subject, kinds: KINDS.filter((kind) => kind !== "WORKING"), tiers: ["HOT"] }}
          empty="Nothing is kept long term."
        />
        <Listed title="Archive" filter={{ subject, tiers: ["ARCHIVE"] }} empty="Nothing is archived." />
        <Listed
          title="No longer in force"
          filter={{ subject, statuses: STATUSES.filter((status) => status !== "ACTIVE") }}
          empty="Nothing has been replaced or withdrawn."
        />
      </div>
    </Page>
  );
}
