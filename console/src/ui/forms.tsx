import { type ComponentProps, type ReactNode, type SubmitEvent, useId, useState } from "react";
import { useLocation, useNavigationType } from "react-router";
import { useAddress } from "./address";
import { words } from "./format";

/** A submitted form's values. */
export class Form {
  private readonly data: FormData;

  constructor(
    element: HTMLFormElement,
    private readonly initial?: FormData,
  ) {
    this.data = new FormData(element);
  }

  text = (name: string) => String(this.data.get(name) ?? "");
  optional = (name: string) => this.text(name) || undefined;
  number = (name: string) => Number(this.text(name));
  checked = (name: string) => this.data.has(name);
  instant = (name: string) => (this.text(name) ? new Date(this.text(name)).toISOString() : undefined);
  oneOf = <Value extends string>(name: string, values: readonly Value[]) =>
    values.find((each) => each === this.text(name));
  changed = (name: string) => this.data.get(name) !== this.initial?.get(name);

  /** Of values named as their fields are, those that the user changed. The others may be out of date. */
  changes = <Values extends object>(values: Values) =>
    Object.fromEntries(Object.entries(values).filter(([name]) => this.changed(name))) as Partial<Values>;
}

/** An instant as the value of a datetime-local input. */
export function localTime(instant?: string): string | undefined {
  const date = new Date(instant ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return undefined;
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** The instant at which a date input's day begins, or one so many days later, in the viewer's time zone. */
export function startOfDay(day: string | undefined, later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export const submitted =
  (handle: (form: Form) => void, initial?: FormData) => (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    handle(new Form(event.currentTarget, initial));
  };

export function Field({ label, ...input }: { label: string } & ComponentProps<"input">) {
  return (
    <label className={input.type === "checkbox" ? "check" : "field"}>
      <span>{label}</span>
      <input {...input} />
    </label>
  );
}

export function TextField({ label, ...area }: { label: string } & ComponentProps<"textarea">) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <textarea id={id} rows={3} {...area} />
    </div>
  );
}

interface ChoiceProps extends ComponentProps<"select"> {
  label: string;
  /** An enum's values, which are shown as prose. */
  values?: readonly string[];
  /** Names, which are shown as they are. */
  names?: readonly string[];
  /** The text of the choice of nothing, if there is one. */
  none?: string;
}

export function Choice({ label, values = [], names = [], none, children, ...select }: ChoiceProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} {...select}>
        {none && <option value="">{none}</option>}
        {values.map((value) => (
          <option key={value} value={value}>
            {words(value)}
          </option>
        ))}
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
        {children}
      </select>
    </div>
  );
}

/** A choice in an `AddressForm` that applies at once, together with whatever else is filled in. */
export function Filter({ name, none = "Any", names, ...choice }: ChoiceProps & { name: string }) {
  const value = useAddress().get(name) ?? "";
  return (
    <Choice
      {...choice}
      name={name}
      names={names && value && !names.includes(value) ? [...names, value] : names}
      none={none}
      value={value}
      onChange={(event) => {
        event.stopPropagation();
        event.target.form?.requestSubmit();
      }}
    />
  );
}

/** A form whose fields go into the address, each under its name. Until they have, it says so. */
export function AddressForm({ children }: { children: ReactNode }) {
  const address = useAddress();
  const { key: visit, state } = useLocation();
  const [edited, setEdited] = useState<string>();
  // Back, Forward and links make the fields anew, or what was typed and never applied would stay in them.
  const [arrival, setArrival] = useState(visit);
  if ((useNavigationType() === "POP" || !state) && arrival !== visit) {
    setArrival(visit);
    setEdited(undefined);
  }
  function apply(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new Form(event.currentTarget);
    const fields = [...event.currentTarget.querySelectorAll<HTMLInputElement>("[name]")];
    const values = fields.map(({ name, type }) => [
      name,
      type === "datetime-local" ? form.instant(name) : form.text(name).trim(),
    ]);
    address.set(Object.fromEntries(values));
  }
  return (
    <form key={arrival} className="card" onSubmit={apply} onChange={() => setEdited(visit)}>
      {children}
      {edited === visit && (
        <p className="muted small" role="status">
          What you have changed is not applied yet. Press Enter to apply it.
        </p>
      )}
    </form>
  );
}
