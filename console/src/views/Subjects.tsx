import { useState } from "react";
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
import { AddressForm, Field } from "../ui/forms";
import { Card, Page, WhoMay } from "../ui/layout";
import { Paged } from "../ui/states";
import { Holdings } from "./Holdings";
import { Listed } from "./Memories";
import { Profile, WholeProfile } from "./Profile";
import { SessionTable } from "./Sessions";
import { UnknownSubject, useSubject } from "./UnknownSubject";

const SubjectsQuery = graphql(
  `query Subjects($containing: String, $wholeCrew: Boolean!, $after: String) {
    subjects(containing: $containing, wholeCrew: $wholeCrew, after: $after) {
      nodes { name memoryCount } pageInfo { hasNextPage endCursor }
    }
  }`,
);
const Export = graphql(
  `query Export($subject: String!, $wholeCrew: Boolean!, $after: String) {
    export(subject: $subject, wholeCrew: $wholeCrew, after: $after) { lines pageInfo { hasNextPage endCursor } }
  }`,
);

const LEAD = "This subject’s conversations, and what was learned from them.";
const PARTIAL = "The page and its export have what this key may read. A privacy request needs an admin’s.";

export function Subjects() {
  const containing = useAddress().get("q");
  const wholeCrew = useViewer().audits;
  const among = wholeCrew ? "in the crew" : "that this key may read";
  return (
    <Page title="Subjects" lead="The people, customers and projects that memories are about.">
      <AddressForm>
        <div className="search">
          <Field
            key={containing}
            label="Find a subject"
            name="q"
            type="search"
            placeholder="Any part of its identifier"
            defaultValue={containing}
          />
          <button type="submit">Search</button>
        </div>
      </AddressForm>
      <div className="card">
        <Paged
          pages={usePages(SubjectsQuery, { containing, wholeCrew }, (result) => result.subjects)}
          empty={
            <>
              No memory {among} has a subject{containing && ` with “${containing}” in it`}.{" "}
              {containing && <Link to={subjectAddress(containing)}>Open it as an exact identifier</Link>}
            </>
          }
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
  return subject ? <About key={subject} subject={subject} /> : <Subjects />;
}

function About({ subject }: { subject: string }) {
  const navigate = useNavigate();
  const { isAdmin, audits } = useViewer();
  const { held, unknown } = useSubject(subject);
  // Not in the address: following a link must not open private text in the auditor's name.
  const [shown, setShown] = useState(false);
  const actions = (
    <>
      <Act label="Export" run={() => saveExport(subject, audits)} />
      {isAdmin ? (
        <EraseSubject subject={subject} done={() => navigate("/subjects")} />
      ) : (
        <WhoMay>Only an admin may erase a subject.</WhoMay>
      )}
    </>
  );
  return (
    <Page title={subject} lead={audits ? LEAD : `${LEAD} ${PARTIAL}`} actions={actions}>
      {unknown ? (
        <UnknownSubject subject={subject} />
      ) : (
        <>
          {held && <Holdings subject={subject} held={held} shown={shown} toggle={() => setShown(!shown)} />}
          {shown ? (
            <WholeProfile subject={subject} />
          ) : (
            <Profile subject={subject} isPartial={Boolean(held?.privateCount)} />
          )}
          <Readable subject={subject} />
        </>
      )}
    </Page>
  );
}

const NONE = "Nothing that this key may read.";

function Readable({ subject }: { subject: string }) {
  return (
    <>
      <Card title="Conversations">
        <SessionTable subject={subject} />
      </Card>
      <div className="columns">
        <Listed title="Working" filter={{ subject, kinds: ["WORKING"], tiers: ["HOT"] }} empty={NONE} />
        <Listed
          title="Long term"
          filter={{ subject, kinds: KINDS.filter((kind) => kind !== "WORKING"), tiers: ["HOT"] }}
          empty={NONE}
        />
        <Listed title="Archive" filter={{ subject, tiers: ["ARCHIVE"] }} empty={NONE} />
        <Listed
          title="No longer in force"
          filter={{ subject, statuses: STATUSES.filter((status) => status !== "ACTIVE") }}
          empty={NONE}
        />
      </div>
    </>
  );
}
