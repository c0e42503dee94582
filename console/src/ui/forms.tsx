import { type ComponentProps, type SubmitEvent, useId } from "react";
import { useAddress } from "./address";
import { words } from "./format";

/** A submitted form's values. */
export class Form {
  private readonly data: FormData;

  constructor(element: HTMLFormElement) {
    this.data = new FormData(element);
  }

  text = (name: string) => String(this.data.get(name) ?? "");
  optional = (name: string) => this.text(name) || undefined;
  number = (name: string) => Number(this.text(name));
  checked = (name: string) => this.data.has(name);
  instant = (name: string) => (this.text(name) ? new Date(this.text(name)).toISOString() : undefined);
  oneOf = <Value extends string>(name: string, values: readonly Value[]) =>
    values.find((each) => each === this.text(name));
}

/** An instant as the value of a datetime-local input. */
export function localTime(instant?: string): string | undefined {
  const date = new Date(instant ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return undefined;
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export const submitted = (handle: (form: Form) => void) => (event: SubmitEvent<HTMLFormElement>) => {
  event.preventDefault();
  handle(new Form(event.currentTarget));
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
