import { useLocation } from "react-router";
import { graphql } from "../api/graphql";
import { usePrivate } from "../audit/asking";
import { Found, memoryColumn, statusColumn } from "../audit/cells";
import { Listing } from "../audit/Listing";
import { useViewer } from "../shell/viewer";
import { useAddress } from "../ui/address";
import { AddressForm, Field } from "../ui/forms";
import { Empty } from "../ui/states";
import { AUDITORS_ONLY, AuditPage } from "./Audit";

const Traceable = graphql(
  `query Traceable($text: String!, $showPrivate: Boolean!, $first: Int! = 50, $after: String) {
    traceable(text: $text, showPrivate: $showPrivate, first: $first, after: $after) {
      nodes { ...Found status }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  [Found],
);

export function AuditSearch() {
  return <AuditPage>{useViewer().audits ? <Search /> : <Empty>{AUDITORS_ONLY}</Empty>}</AuditPage>;
}

function Search() {
  const text = useAddress().get("q");
  const visit = useLocation().key;
  return (
    <>
      <AddressForm>
        <div className="search">
          <Field key={text} label="Words" name="q" type="search" defaultValue={text} required />
          <button type="submit" className="primary">
            Search
          </button>
        </div>
      </AddressForm>
      {text ? (
        <Matches key={visit} text={text} />
      ) : (
        <Empty>Find a memory by its words, even if it is retracted or in a space that this key cannot read.</Empty>
      )}
    </>
  );
}

function Matches({ text }: { text: string }) {
  const { showPrivate, toggle } = usePrivate();
  const hint = showPrivate ? "" : " “Show private text” searches the other team spaces and the private ones too.";
  return (
    <Listing<typeof Traceable>
      title={showPrivate ? "In every space" : "In the spaces that this key reads"}
      document={Traceable}
      variables={{ text, showPrivate }}
      empty={`Nothing there has all of these words.${hint}`}
      actions={toggle}
      columns={[memoryColumn((memory) => memory), statusColumn("Status", (memory) => memory.status ?? "GONE")]}
    />
  );
}
