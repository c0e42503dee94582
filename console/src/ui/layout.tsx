import type { ReactNode } from "react";
import { NavLink } from "react-router";
import { ago, words } from "./format";

interface Titled {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, actions, children }: Titled & { lead?: ReactNode }) {
  return (
    <>
      <title>{`${title} · Crewmind`}</title>
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({ title, actions, children }: Titled) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div className="row small">{actions}</div>
      </header>
      {children}
    </section>
  );
}

/** Stands where an action is not offered. */
export function WhoMay({ children }: { children: ReactNode }) {
  return <span className="muted small">{children}</span>;
}

export function Tabs({ links }: { links: Record<string, string> }) {
  return (
    <nav className="tabs" aria-label="Sections">
      {Object.entries(links).map(([label, to]) => (
        <NavLink key={to} to={to} end>
          {label}
        </NavLink>
      ))}
    </nav>
  );
}

/** `of` is an enum's value, which picks the colour and is the default text. */
export function Badge({ of, children }: { of: string; children?: ReactNode }) {
  return (
    <span className="badge" data-tone={of}>
      {children ?? words(of)}
    </span>
  );
}

export function Time({ at, exact }: { at: string; exact?: boolean }) {
  const date = new Date(at);
  const full = date.toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" });
  return (
    <time dateTime={at} title={full}>
      {exact ? full : ago(date)}
    </time>
  );
}

/** Names with their values. An empty value is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Bar({
  label,
  share,
  value,
  tone,
}: {
  label?: ReactNode;
  share: number;
  value: ReactNode;
  tone?: string;
}) {
  return (
    <div className="bar" data-tone={tone}>
      {label && <span>{label}</span>}
      <span className="track">
        <i style={{ width: `${Math.min(100, share * 100)}%` }} />
      </span>
      <span className="figure">{value}</span>
    </div>
  );
}

export function Table({ columns, children }: { columns: string[]; children: ReactNode }) {
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
