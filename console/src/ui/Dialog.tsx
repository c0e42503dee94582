import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { refresh } from "../api/hooks";
import { type Form, submitted } from "./forms";
import { Failure } from "./states";

interface DialogProps {
  title: string;
  wide?: boolean;
  close: () => void;
  children: ReactNode;
}

/** The browser's own modal dialog, which holds the focus and closes on Escape. */
function Dialog({ title, wide, close, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [opener] = useState(document.activeElement);
  useEffect(() => {
    element.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, [opener]);
  return (
    <dialog ref={element} className={wide ? "wide" : undefined} aria-labelledby={heading} onClose={close}>
      <h2 id={heading}>{title}</h2>
      {children}
    </dialog>
  );
}

/** A dialog that only tells something. */
export function Outcome({ children, ...dialog }: DialogProps) {
  return (
    <Dialog {...dialog}>
      <form method="dialog" className="stack">
        {children}
        <footer className="row">
          <button type="submit" className="primary">
            Done
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

interface AskProps<Result> {
  label: string;
  title?: string;
  look?: "primary" | "danger";
  run: (form: Form) => Promise<Result>;
  done?: (result: Result) => unknown;
  /** For a change that cannot be taken lightly: a dry run, whose result is shown before the change is confirmed. */
  preview?: (form: Form) => Promise<ReactNode>;
  /** Whether the change removes what the view shows, so that reloading it would take away the result too. */
  leaves?: boolean;
  children: ReactNode;
}

/** A button that asks for a change's details in a dialog, makes the change, and reloads the view. */
export function Ask<Result>(props: AskProps<Result>) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={props.look} onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {open && <Question {...props} close={() => setOpen(false)} />}
    </>
  );
}

function Question<Result>({
  label,
  title,
  look,
  run,
  done,
  preview,
  leaves,
  close,
  children,
}: AskProps<Result> & { close: () => void }) {
  const rehearsal = useMutation({ mutationFn: async (form: Form) => preview?.(form) });
  const change = useMutation({
    mutationFn: (form: Form) => run(form),
    onSuccess: async (result) => {
      close();
      await done?.(result);
      if (!leaves) await refresh();
    },
  });
  const step = preview && !rehearsal.isSuccess ? rehearsal : change;
  const confirm = look === "danger" ? "primary danger" : "primary";
  return (
    <Dialog title={title ?? label} wide={rehearsal.isSuccess} close={close}>
      {/* Any edit withdraws the preview, so that what is confirmed is what was shown. */}
      <form className="stack" onChange={rehearsal.reset} onSubmit={submitted((form) => step.mutate(form))}>
        {children}
        {rehearsal.data}
        {step.error && <Failure error={step.error} />}
        <footer className="row">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button type="submit" className={step === change ? confirm : "primary"} disabled={step.isPending}>
            {step === change ? label : "Show its reach"}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

/** A button for a change that needs no details. */
export function Act({ label, run }: { label: string; run: () => Promise<unknown> }) {
  const change = useMutation({ mutationFn: () => run(), onSuccess: refresh });
  return (
    <>
      <button type="button" disabled={change.isPending} onClick={() => change.mutate()}>
        {label}
      </button>
      {change.error && (
        <Outcome title={label} close={change.reset}>
          <Failure error={change.error} />
        </Outcome>
      )}
    </>
  );
}
