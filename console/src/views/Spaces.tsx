import { send } from "../api/client";
import { graphql, KINDS, type ResultOf } from "../api/graphql";
import { useApi } from "../api/hooks";
import { sendOnce } from "../api/once";
import { roleWrites, useViewer } from "../shell/viewer";
import { Ask } from "../ui/Dialog";
import { counted, memories, names, percent, words } from "../ui/format";
import { Choice, Field, type Form } from "../ui/forms";
import { Badge, Card, Facts } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { AdminPage } from "./Agents";

const SpacesQuery = graphql(`
  query Spaces {
    spaces {
      name type
      policy { minIndependentSources minTrust requireReview }
      grants { permission agent { name role } }
      settings {
        foldAfterTokens keepAbove passingSeconds patternEpisodes archiveAfterDays archiveBelowImportance
        rehydrateAfterReads escalateBelow retention { kind days }
      }
    }
  }
`);
const Create = graphql(
  `mutation CreateSpace($name: String!, $key: String!) { createSpace(name: $name, idempotencyKey: $key) { id } }`,
);
const SetAccess = graphql(
  `mutation SetAccess($space: String!, $agent: String!, $permission: Permission!) { setAccess(space: $space, agent: $agent, permission: $permission) { id } }`,
);
const SetPolicy = graphql(
  `mutation SetPolicy($space: String!, $policy: PolicyInput!) { setPolicy(space: $space, policy: $policy) { id } }`,
);
const SetSettings = graphql(
  `mutation SetSettings($space: String!, $settings: SpaceSettingsInput!) { setSpaceSettings(space: $space, settings: $settings) { id } }`,
);
const RetentionPreview = graphql(
  `query RetentionPreview($space: String!, $retention: [RetentionInput!]!) { retentionPreview(space: $space, retention: $retention) }`,
);

type Space = ResultOf<typeof SpacesQuery>["spaces"][number];

const PERMISSIONS = ["READ", "WRITE", "NONE"] as const;
const THRESHOLDS = [
  ["foldAfterTokens", "Fold a session after (tokens)"],
  ["keepAbove", "Keep a turn from (score)"],
  ["passingSeconds", "Other turns expire after (seconds; 0 for never)"],
  ["patternEpisodes", "A pattern needs (episodes)"],
  ["archiveAfterDays", "Archive after (days unused)"],
  ["archiveBelowImportance", "Archive up to (importance)"],
  ["rehydrateAfterReads", "Turn hot after (uses)"],
  ["escalateBelow", "Escalate below (confidence)"],
] as const;

export function Spaces() {
  const actions = useViewer().isAdmin && (
    <Ask label="Add space" look="primary" run={(form) => sendOnce(Create, (key) => ({ key, name: form.text("name") }))}>
      <Field label="Name" name="name" required />
    </Ask>
  );
  return (
    <AdminPage actions={actions}>
      <Loaded query={useApi(SpacesQuery, {})}>
        {({ spaces }) => (
          <div className="columns broad">
            {spaces.map((space) => (
              <SpaceCard key={space.name} space={space} />
            ))}
          </div>
        )}
      </Loaded>
    </AdminPage>
  );
}

function SpaceCard({ space }: { space: Space }) {
  const viewer = useViewer();
  const { name, type, policy, grants, settings } = space;
  const writing = grants.filter(({ permission, agent }) => permission === "WRITE" && roleWrites(agent.role));
  const reading = grants.filter((each) => !writing.includes(each));
  const grant = (form: Form) =>
    send(SetAccess, {
      space: name,
      agent: form.text("agent"),
      permission: form.oneOf("permission", PERMISSIONS) ?? "NONE",
    });
  const setPolicy = (form: Form) =>
    send(SetPolicy, {
      space: name,
      policy: form.changes({
        minIndependentSources: form.number("minIndependentSources"),
        minTrust: form.number("minTrust"),
        requireReview: form.checked("requireReview"),
      }),
    });
  const actions = (
    <>
      {viewer.isAdmin && type === "TEAM" && (
        <Ask label="Set access" title={`Access to ${name}`} run={grant}>
          <Choice label="Agent" name="agent" names={viewer.agents} />
          <Choice label="Permission" name="permission" values={PERMISSIONS} />
        </Ask>
      )}
      {viewer.isAdmin && policy && (
        <Ask label="Set policy" title={`What ${name} asks of a memory`} run={setPolicy}>
          <Field
            label="Independent sources"
            name="minIndependentSources"
            type="number"
            min={1}
            defaultValue={policy.minIndependentSources}
            required
          />
          <Field
            label="Lowest trust, from 0 to 1"
            name="minTrust"
            type="number"
            min={0}
            max={1}
            step="any"
            defaultValue={policy.minTrust}
            required
          />
          <Field
            label="A curator must approve"
            name="requireReview"
            type="checkbox"
            defaultChecked={policy.requireReview}
          />
        </Ask>
      )}
      {(viewer.isAdmin || (type === "PRIVATE" && viewer.writes)) && <Lifecycle space={space} />}
    </>
  );
  return (
    <Card title={name} actions={actions}>
      <Facts
        of={{
          Type: <Badge of={type === "PRIVATE" ? type : "ACCENT"}>{words(type)}</Badge>,
          Writers: names(writing.map((each) => each.agent)),
          Readers: names(reading.map((each) => each.agent)),
          Policy:
            policy &&
            `${counted(policy.minIndependentSources, "independent source")}, ${policy.minTrust ? `trust from ${percent(policy.minTrust)}` : "any trust"}${policy.requireReview ? ", a curator’s approval" : ""}`,
          Archive: `After ${counted(settings.archiveAfterDays, "day")} unused`,
          Retention:
            settings.retention.map(({ kind, days }) => `${words(kind)}: ${counted(days, "day")}`).join(", ") ||
            "Everything is kept",
        }}
      />
    </Card>
  );
}

/** A retention is set as a whole, so the kinds that were changed are laid over what the space has now. */
async function newRetention(space: string, form: Form) {
  if (!KINDS.some(form.changed)) return undefined;
  const { spaces } = await send(SpacesQuery, {});
  const current = spaces.find((each) => each.name === space)?.settings.retention ?? [];
  const changed = KINDS.filter((kind) => form.changed(kind) && form.optional(kind));
  return [
    ...current.filter(({ kind }) => !form.changed(kind)),
    ...changed.map((kind) => ({ kind, days: form.number(kind) })),
  ];
}

function Lifecycle({ space: { name, settings } }: { space: Space }) {
  async function run(form: Form) {
    const thresholds = form.changes(Object.fromEntries(THRESHOLDS.map(([key]) => [key, form.number(key)])));
    return send(SetSettings, { space: name, settings: { ...thresholds, retention: await newRetention(name, form) } });
  }
  async function caution(form: Form) {
    const retention = await newRetention(name, form);
    const going = retention ? (await send(RetentionPreview, { space: name, retention })).retentionPreview : 0;
    return (
      going > 0 && (
        <Notice tone="ERASED">
          <p>
            <strong>This would remove {memories(going)} at once, for good.</strong> Press “Set lifecycle” again to go
            ahead.
          </p>
        </Notice>
      )
    );
  }
  return (
    <Ask label="Set lifecycle" title={`The lifecycle in ${name}`} run={run} caution={caution}>
      <div className="filters halves">
        {THRESHOLDS.map(([key, label]) => (
          <Field
            key={key}
            label={label}
            name={key}
            type="number"
            min={0}
            step="any"
            defaultValue={settings[key]}
            required
          />
        ))}
      </div>
      <h3>Days after which a kind is removed for good. Leave it empty to keep that kind.</h3>
      <div className="filters">
        {KINDS.map((kind) => (
          <Field
            key={kind}
            label={words(kind)}
            name={kind}
            type="number"
            min={0}
            step="any"
            defaultValue={settings.retention.find((each) => each.kind === kind)?.days}
          />
        ))}
      </div>
    </Ask>
  );
}
