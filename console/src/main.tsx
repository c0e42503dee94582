import "@fontsource-variable/inter/wght.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/graph.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, RouterProvider, useRouteError } from "react-router";
import { BASE } from "./api/base";
import { cache } from "./api/hooks";
import { Shell } from "./shell/Shell";
import { Page } from "./ui/layout";
import { Empty, Failure } from "./ui/states";
import { Agents } from "./views/Agents";
import { Audit } from "./views/Audit";
import { AuditSearch } from "./views/AuditSearch";
import { Entities } from "./views/Entities";
import { Entity } from "./views/Entity";
import { Explorer } from "./views/Explorer";
import { GraphStart, Lineage, Neighbourhood } from "./views/Graph";
import { Memories } from "./views/Memories";
import { Memory } from "./views/Memory";
import { Overview } from "./views/Overview";
import { Questions } from "./views/Questions";
import { Recall } from "./views/Recall";
import { Retraction, Retractions } from "./views/Retractions";
import { Conflicts, Promotion, Review } from "./views/Review";
import { Session, Sessions } from "./views/Sessions";
import { Spaces } from "./views/Spaces";
import { Story } from "./views/Story";
import { Subject, Subjects } from "./views/Subjects";

function Crash() {
  const error = useRouteError();
  return <Failure error={error instanceof Error ? error : new Error(String(error))} retry={() => location.reload()} />;
}

// The server answers for the same first segments, in crewmind/app/console/__init__.py.
const views = [
  { path: "/", Component: Overview },
  { path: "/memories", Component: Memories },
  { path: "/memories/:id", Component: Memory },
  { path: "/entities", Component: Entities },
  { path: "/entities/about", Component: Entity },
  { path: "/subjects", Component: Subjects },
  { path: "/subjects/about", Component: Subject },
  { path: "/sessions", Component: Sessions },
  { path: "/sessions/:id", Component: Session },
  { path: "/graph", Component: GraphStart },
  { path: "/graph/:id", Component: Lineage },
  { path: "/graph/:id/neighbourhood", Component: Neighbourhood },
  { path: "/recall", Component: Recall },
  { path: "/review", Component: Review },
  { path: "/review/decided", element: <Review decided /> },
  { path: "/review/conflicts", Component: Conflicts },
  { path: "/review/:id", Component: Promotion },
  { path: "/audit", Component: Audit },
  { path: "/audit/search", Component: AuditSearch },
  { path: "/audit/questions", Component: Questions },
  { path: "/audit/retractions", Component: Retractions },
  { path: "/audit/retractions/:id", Component: Retraction },
  { path: "/audit/memories/:id", Component: Story },
  { path: "/admin", Component: Agents },
  { path: "/admin/spaces", Component: Spaces },
  { path: "/explorer", Component: Explorer },
  {
    path: "*",
    element: (
      <Page title="Not found">
        <Empty>Nothing lives at this address.</Empty>
      </Page>
    ),
  },
];

const router = createBrowserRouter([{ Component: Shell, children: [{ ErrorBoundary: Crash, children: views }] }], {
  basename: BASE || "/",
});

// In a transition, a view is drawn before its effects run. A reload in between would lose the last view's place.
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <RouterProvider router={router} useTransitions={false} />
  </QueryClientProvider>,
);
