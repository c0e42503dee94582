import { type ComponentProps, type SubmitEvent, useId } from "react";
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

/** A choice that is kept in the address. */
export function Filter({ name, none = "Any", ...choice }: ChoiceProps & { name: string }) {
  const address = useAddress();
  return (
    <Choice
      {...choice}
      none={none}
      value={address.get(name) ?? ""}
      onChange={(event) => address.set({ [name]: event.target.value })}
    />
  );
}
