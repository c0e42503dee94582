import { useMutation } from "@tanstack/react-query";
import type { VariablesOf } from "gql.tada";
import { send } from "../api/client";
import { graphql } from "../api/graphql";
import { download } from "../ui/download";
import { Failure } from "../ui/states";

const Evidence = graphql(`
  query Evidence(
    $memory: ID, $retraction: ID, $agent: String, $since: DateTime, $until: DateTime, $showPrivate: Boolean! = false
  ) {
    evidence(
      memory: $memory, retraction: $retraction, agent: $agent, since: $since, until: $until, showPrivate: $showPrivate
    )
  }
`);

/** It reloads nothing afterwards, since every reload of an audit is itself on the record. */
export function Download({ label, file, make }: { label: string; file: string; make: () => Promise<BlobPart[]> }) {
  const saving = useMutation({ mutationFn: async () => download(file, await make()) });
  return (
    <>
      <button type="button" disabled={saving.isPending} onClick={() => saving.mutate()}>
        {label}
      </button>
      {saving.error && <Failure error={saving.error} />}
    </>
  );
}

export function DownloadEvidence(about: VariablesOf<typeof Evidence>) {
  const make = async () => [
    Uint8Array.from(atob((await send(Evidence, about)).evidence), (byte) => byte.charCodeAt(0)),
  ];
  return <Download label="Download signed evidence" file="evidence.zip" make={make} />;
}
