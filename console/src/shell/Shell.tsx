import {
  Braces,
  ClipboardCheck,
  LayoutDashboard,
  Library,
  LogOut,
  MessagesSquare,
  Moon,
  Network,
  ScrollText,
  Search,
  Settings,
  Shapes,
  Sun,
  Users,
} from "lucide-react";
import { useState } from "react";
import { Link, NavLink, Outlet } from "react-router";
import { useApi } from "../api/hooks";
import { signOut, storedKey } from "../api/key";
import { words } from "../ui/format";
import { Loaded } from "../ui/states";
import logo from "./logo.svg";
import { Place } from "./place";
import { SignIn } from "./SignIn";
import { toggleTheme, useTheme } from "./theme";
import { useViewer, ViewerContext, ViewerQuery } from "./viewer";

const LINKS = [
  ["/", "Overview", LayoutDashboard],
  ["/memories", "Memories", Library],
  ["/entities", "Entities", Shapes],
  ["/subjects", "Subjects", Users],
  ["/sessions", "Sessions", MessagesSquare],
  ["/graph", "Graph", Network],
  ["/recall", "Recall", Search],
  ["/review", "Review", ClipboardCheck],
  ["/audit", "Audit", ScrollText],
  ["/admin", "Admin", Settings],
  ["/explorer", "GraphiQL", Braces],
] as const;

/** Signing in happens at whatever address was opened, so a shared link survives it. */
export function Shell() {
  useTheme();
  const [signedIn, setSignedIn] = useState(storedKey() !== null);
  return signedIn ? <SignedIn /> : <SignIn done={() => setSignedIn(true)} />;
}

function SignedIn() {
  return (
    <Loaded query={useApi(ViewerQuery, {})}>
      {(known) => (
        <ViewerContext value={known}>
          <div className="shell">
            <a className="skip" href="#content">
              Skip to content
            </a>
            <Sidebar />
            <main id="content" tabIndex={-1}>
              <Outlet />
            </main>
          </div>
          <Place />
        </ViewerContext>
      )}
    </Loaded>
  );
}

function Sidebar() {
  const viewer = useViewer();
  const dark = useTheme() === "dark";
  const switchTo = dark ? "Use the light theme" : "Use the dark theme";
  return (
    <header className="sidebar">
      <Link to="/" className="brand">
        <img src={logo} alt="" width={26} height={26} />
        Crewmind
      </Link>
      <nav aria-label="Views">
        {LINKS.map(([to, label, Icon]) => (
          <NavLink key={to} to={to} end={to === "/"}>
            <Icon size={16} />
            {label}
          </NavLink>
        ))}
      </nav>
      <div className="account">
        <div>
          <strong>{viewer.name}</strong>
          <span className="muted small">
            {words(viewer.role)} · {viewer.crew.name}
          </span>
        </div>
        <button type="button" className="icon" onClick={toggleTheme} aria-label={switchTo} title={switchTo}>
          {dark ? <Sun size={16} /> : <Moon size={16} />}
        </button>
        <button type="button" className="icon" onClick={signOut} aria-label="Sign out" title="Sign out">
          <LogOut size={16} />
        </button>
      </div>
    </header>
  );
}
