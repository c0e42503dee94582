import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { fetchAttachment } from "../api/client";
import { graphql, type ResultOf } from "../api/graphql";
import { Act } from "./Dialog";
import { download } from "./download";
import { counted } from "./format";
import { Card } from "./layout";
import { Loaded } from "./states";

export const Attachment = graphql(`fragment Attachment on Attachment { url mediaType filename size }`);
type Attachment = ResultOf<typeof Attachment>;

// Not SVG: opened in a tab of its own, it would be a document of this site.
const PLAYABLE = /^(image\/(png|jpeg|gif|webp|avif)|audio\/(mpeg|ogg|wav|x-wav|webm|flac|mp4))$/;
const READABLE = /^(text\/|application\/json$)/;
const MOST_CHARACTERS = 4000;

export function AttachmentCard({ of }: { of: Attachment }) {
  const save = async () => download(of.filename ?? "attachment", [await fetchAttachment(of.url)]);
  return (
    <Card title="Attachment" actions={<Act label="Download" run={save} />}>
      <p>
        {of.filename}{" "}
        <span className="muted">
          {of.mediaType} · {counted(of.size, "byte")}
        </span>
      </p>
      {PLAYABLE.test(of.mediaType) && <Media of={of} />}
      {READABLE.test(of.mediaType) && <Excerpt of={of} />}
    </Card>
  );
}

function Media({ of }: { of: Attachment }) {
  const query = useQuery({ queryKey: ["file", of.url], queryFn: () => fetchAttachment(of.url), staleTime: "static" });
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    if (!query.data) return;
    const made = URL.createObjectURL(query.data);
    setAddress(made);
    return () => URL.revokeObjectURL(made);
  }, [query.data]);
  return (
    <Loaded query={query}>
      {() =>
        of.mediaType.startsWith("image/") ? (
          <img className="attachment" src={address} alt={of.filename ?? "The attachment"} />
        ) : (
          // biome-ignore lint/a11y/useMediaCaption: The memory's text, just above, is its caption.
          <audio controls src={address} />
        )
      }
    </Loaded>
  );
}

function Excerpt({ of }: { of: Attachment }) {
  const queryFn = async () => (await fetchAttachment(of.url)).slice(0, MOST_CHARACTERS).text();
  const query = useQuery({ queryKey: ["excerpt", of.url], queryFn, staleTime: "static" });
  return (
    <Loaded query={query}>
      {(text) => (
        <pre className="text">
          {text}
          {of.size > MOST_CHARACTERS && "…"}
        </pre>
      )}
    </Loaded>
  );
}
