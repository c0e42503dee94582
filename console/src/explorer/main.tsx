import "graphiql/setup-workers/vite";
import "graphiql/style.css";
import { createTransport } from "@graphiql/toolkit";
import { COLLECTIONS_PLUGIN, DEFAULT_PLUGINS, GraphiQL } from "graphiql";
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
// Collections are kept in local storage, where the next one to sign in would find them.
const plugins = DEFAULT_PLUGINS.filter((plugin) => plugin !== COLLECTIONS_PLUGIN);

function Explorer() {
  // Its tabs and history may quote memories, so they go when the key does.
  return (
    <GraphiQL
      transport={transport}
      defaultTabs={tabs}
      plugins={plugins}
      forcedTheme={useTheme()}
      storage={sessionStorage}
    />
  );
}

if (storedKey()) createRoot(document.getElementById("root") as HTMLElement).render(<Explorer />);
else location.replace(`${BASE}/explorer`);
