import { type ReactNode, useState } from "react";
import { send } from "../api/client";
import { graphql, type ResultOf, ROLES } from "../api/graphql";
import { useApi } from "../api/hooks";
import { storeKey } from "../api/key";
import { keyFor, sendOnce } from "../api/once";
import { useViewer } from "../shell/viewer";
import { Ask, Outcome } from "../ui/Dialog";
import { percent, words } from "../ui/format";
import { Choice, Field, type Form } from "../ui/forms";
import { Badge, Bar, Page, Table, Tabs, Time } from "../ui/layout";
import { Loaded } from "../ui/states";

const AgentsQuery = graphql(`
  query Agents($all: Boolean!) {
    viewer { keys { id createdAt revokedAt } }
    agents { name role trust disabled keys @include(if: $all) { id createdAt revokedAt } }
  }
`);
const Create = graphql(
  `mutation CreateAgent($name: String!, $role: Role!, $key: String!) {
    issued: createAgent(name: $name, role: $role, idempotencyKey: $key) { key agent { name } }
  }`,
);
const Update = graphql(`
  mutation UpdateAgent($agent: String!, $role: Role, $trust: Float, $disabled: Boolean) {
    updateAgent(agent: $agent, role: $role, trust: $trust, disabled: $disabled) { id }
  }
`);
const Rotate = graphql(
  `mutation Rotate($agent: String!, $keepOld: Boolean!, $key: String!) {
    issued: rotateKey(agent: $agent, keepOld: $keepOld, idempotencyKey: $key) { key agent { name } }
  }`,
);
const Revoke = graphql(
  `mutation Revoke($agent: String!, $keyId: ID, $key: String!) { revokeKeys(agent: $agent, keyId: $keyId, idempotencyKey: $key) }`,
);

type Agent = ResultOf<typeof AgentsQuery>["agents"][number];
type Issued = ResultOf<typeof Create>;

export function AdminPage({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  const lead = useViewer().isAdmin
    ? "Who is in the crew, and what each may do."
    : "Only an admin can change the crew. Your own keys and private space are yours.";
  return (
    <Page title="Admin" lead={lead} actions={actions}>
      <Tabs links={{ "Agents and keys": "/admin", "Spaces and policies": "/admin/spaces" }} />
      {children}
    </Page>
  );
}

export function Agents() {
  const viewer = useViewer();
  const query = useApi(AgentsQuery, { all: viewer.isAdmin });
  const [issued, setIssued] = useState<Issued["issued"]>();
  function show({ issued }: Issued) {
    if (issued.agent.name === viewer.name) storeKey(issued.key); // The one that signed in may just have been revoked.
    setIssued(issued);
  }
  const create = (form: Form) =>
    sendOnce(Create, (key) => ({ key, name: form.text("name"), role: form.oneOf("role", ROLES) ?? "MEMBER" }));
  const actions = viewer.isAdmin && (
    <Ask label="Add agent" look="primary" run={create} done={show}>
      <Field label="Name" name="name" required />
      <Choice label="Role" name="role" values={ROLES} defaultValue="MEMBER" />
    </Ask>
  );
  return (
    <AdminPage actions={actions}>
      <div className="card">
        <Loaded query={query}>
          {({ agents, viewer: { keys } }) => (
            <Table columns={["Agent", "Role", "Trust", "Working keys", "Actions"]}>
              {agents.map((agent) => (
                <Row key={agent.name} agent={agent.name === viewer.name ? { ...agent, keys } : agent} show={show} />
              ))}
            </Table>
          )}
        </Loaded>
      </div>
      {issued && (
        <Outcome title={`The new key of ${issued.agent.name}`} close={() => setIssued(undefined)}>
          <Field label="Key" value={issued.key} readOnly onFocus={(event) => event.target.select()} />
          <p className="muted">Copy it now. It is stored hashed, and cannot be shown again.</p>
        </Outcome>
      )}
    </AdminPage>
  );
}

function Row({ agent: { name, role, trust, disabled, keys }, show }: { agent: Agent; show: (result: Issued) => void }) {
  const working = keys?.filter((key) => !key.revokedAt);
  const viewer = useViewer();
  /** The key that signed in must work until its successor has arrived, or a lost reply would lock its agent out. */
  async function rotate(form: Form) {
    const rotation = { agent: name, keepOld: form.checked("keep"), key: keyFor("rotate", name) };
    if (name !== viewer.name || rotation.keepOld) return send(Rotate, rotation);
    const result = await send(Rotate, { ...rotation, keepOld: true });
    storeKey(result.issued.key);
    return send(Rotate, rotation).catch((error) => {
      show(result); // The others may be revoked by now.
      throw error;
    });
  }
  const update = (form: Form) =>
    send(Update, {
      agent: name,
      ...form.changes({
        role: form.oneOf("role", ROLES),
        trust: form.number("trust"),
        disabled: form.checked("disabled"),
      }),
    });
  return (
    <tr>
      <td>
        <strong>{name}</strong> {disabled && <Badge of="REJECTED">Disabled</Badge>}
      </td>
      <td>
        <Badge of={role === "MEMBER" || role === "READER" ? role : "ACCENT"}>{words(role)}</Badge>
      </td>
      <td>
        <Bar share={trust} value={percent(trust)} />
      </td>
      <td>
        {working?.map((key) => (
          <div key={key.id}>
            <code>{key.id.slice(-6)}</code>{" "}
            <span className="muted small">
              <Time at={key.createdAt} />
            </span>
          </div>
        ))}
        {working?.length === 0 && <span className="muted">None</span>}
      </td>
      <td>
        <div className="row unbroken">
          {viewer.isAdmin && (
            <Ask label="Change" title={`Change ${name}`} run={update}>
              <Choice label="Role" name="role" values={ROLES} defaultValue={role} />
              <Field
                label="Trust, from 0 to 1"
                name="trust"
                type="number"
                min={0}
                max={1}
                step="any"
                defaultValue={trust}
                required
              />
              <Field label="Disabled: refuse its keys" name="disabled" type="checkbox" defaultChecked={disabled} />
            </Ask>
          )}
          {working && (
            <Ask label="New key" title={`Issue ${name} a new key`} run={rotate} done={show}>
              <p>Its other keys stop working at once, unless you keep them.</p>
              <Field label="Keep the old keys, for a changeover" name="keep" type="checkbox" />
            </Ask>
          )}
          {working && working.length > 0 && (
            <Ask
              label="Revoke"
              title={`Revoke keys of ${name}`}
              look="danger"
              run={(form) => sendOnce(Revoke, (key) => ({ key, agent: name, keyId: form.optional("key") }))}
            >
              <Choice label="Key" name="key" none="All of them">
                {working.map((key) => (
                  <option key={key.id} value={key.id}>
                    {key.id.slice(-6)}
                  </option>
                ))}
              </Choice>
            </Ask>
          )}
        </div>
      </td>
    </tr>
  );
}
