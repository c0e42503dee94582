import { graphql } from "../api/graphql";

/** GraphiQL's first tabs. They are checked against the schema like every other operation. */
export const EXAMPLES = [
  graphql(`query Recall {
    recall(query: "Why is checkout slow?", limit: 3) {
      confidence { total advice }
      hits { score memory { id content author { name } lineage { depth author { name } } } }
    }
  }`),
  graphql(`query Context { context(query: "How do we repair checkout?", maxTokens: 500) { text tokens omitted } }`),
  graphql(`mutation Remember {
    remember(memories: [{ content: "Releases go out on Tuesdays.", sources: ["wiki:releases"] }]) { id kind space { name } }
  }`),
  graphql(`query ReviewQueue { promotions(statuses: [PENDING]) { nodes { id content reasons proposer { name } } } }`),
  graphql(`subscription Watch { changes { action agent { name } memory { content } } }`),
];
