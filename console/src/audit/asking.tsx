import { useState } from "react";
import { useAddress } from "../ui/address";
import { Field, localTime } from "../ui/forms";

/** Not in the address: following a link must not open private text in the auditor's name. Nor does it carry over. */
export function usePrivate() {
  const question = useAddress().search.toString();
  const [shownFor, setShownFor] = useState<string>();
  const showPrivate = shownFor === question;
  if (shownFor !== undefined && !showPrivate) setShownFor(undefined);
  const toggle = (
    <button type="button" onClick={() => setShownFor(showPrivate ? undefined : question)}>
      {showPrivate ? "Hide private text" : "Show private text (logged)"}
    </button>
  );
  return { showPrivate, toggle };
}

export function usePeriod() {
  const address = useAddress();
  return { since: address.get("since"), until: address.get("until") };
}

export function TimeField({ label, name }: { label: string; name: string }) {
  const value = localTime(useAddress().get(name));
  return (
    <div className="broad">
      <Field key={value} label={label} name={name} type="datetime-local" step={1} defaultValue={value} />
    </div>
  );
}

export function PeriodFields() {
  return (
    <>
      <TimeField label="From" name="since" />
      <TimeField label="Until" name="until" />
    </>
  );
}
