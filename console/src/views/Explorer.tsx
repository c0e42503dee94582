import { BASE } from "../api/base";
import { Page } from "../ui/layout";

export function Explorer() {
  return (
    <Page title="GraphiQL" lead="The whole API, as the agent that is signed in. Mutations here are real.">
      <iframe className="explorer" title="GraphiQL" src={`${BASE}/graphiql`} />
    </Page>
  );
}
