import "graphiql/setup-workers/vite";
import "graphiql/style.css";
import { createTransport } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { print } from "graphql";
import { createRoot } from "react-dom/client";
import { BASE } from "../api/base";
import { openSocket } from "../api/client";
import { credentials, storedKey } from "../api/key";
import { useTheme } from "../shell/theme";
import { EXAMPLES } from "./examples";

const transport = createTransport({
  url: `${BASE}/graphql`,
  supportedMethods: ["POST"],
  headers: credentials(),
  subscriptionClient: openSocket(),
  enableIncrementalDelivery: false,
});
const tabs = EXAMPLES.map((example) => ({ query: print(example) }));

function Explorer() {
  // Its tabs and history may quote memories, so they go when the key does.
  return <GraphiQL transport={transport} defaultTabs={tabs} forcedTheme={useTheme()} storage={sessionStorage} />;
}

if (storedKey()) createRoot(document.getElementById("root") as HTMLElement).render(<Explorer />);
else location.replace(`${BASE}/explorer`);
