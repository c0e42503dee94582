import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useCallback, useEffect, useId, useRef, useState } from "react";
import { isInconclusive } from "../api/client";
import { refresh } from "../api/hooks";
import { attempt } from "../api/once";
import { type Form, submitted } from "./forms";
import { Failure } from "./states";

interface DialogProps {
  title: string;
  wide?: boolean;
  /** Whether it must stay open. */
  held?: boolean;
  close: () => void;
  children: ReactNode;
}

/**
 * The browser's own modal dialog, which holds the focus. Escape unmounts it at once: the browser's `close` event comes
 * in a later task, and would shut a dialog that was asked for in between.
 */
function Dialog({ title, wide, held, close, children }: DialogProps) {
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
    <dialog
      ref={element}
      className={wide ? "wide" : undefined}
      aria-labelledby={heading}
      closedby={held ? "none" : "closerequest"}
      onCancel={(event) => {
        event.preventDefault();
        if (!held) close();
      }}
      onClose={close}
    >
      <h2 id={heading}>{title}</h2>
      {children}
    </dialog>
  );
}

/** A dialog that only tells something. */
export function Outcome({ children, ...dialog }: DialogProps) {
  return (
    <Dialog {...dialog}>
      <div className="stack">
        {children}
        <footer className="row">
          <button type="button" className="primary" onClick={dialog.close}>
            Done
          </button>
        </footer>
      </div>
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
  /** For a change that is only sometimes grave: what to show before it is confirmed, or nothing to go ahead. */
  caution?: (form: Form) => Promise<ReactNode>;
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
  caution,
  leaves,
  close,
  children,
}: AskProps<Result> & { close: () => void }) {
  const [initial, setInitial] = useState<FormData>();
  const opened = useCallback((form: HTMLFormElement | null) => setInitial(new FormData(form ?? undefined)), []);
  const change = useMutation({
    mutationFn: (form: Form) => attempt(() => run(form)),
    onSuccess: async (result) => {
      close();
      await done?.(result);
      if (!leaves) await refresh();
    },
  });
  const rehearse = preview ?? caution;
  const rehearsal = useMutation({ mutationFn: async (form: Form) => rehearse?.(form) });
  const step = rehearse && !rehearsal.isSuccess ? rehearsal : change;
  function submit(form: Form) {
    if (step === change) change.mutate(form);
    // Unlike the mutation's own, this callback is dropped once the dialog is cancelled or edited.
    else rehearsal.mutate(form, { onSuccess: (shown) => !shown && change.mutate(form) });
  }
  const grave = step === change && (look === "danger" || Boolean(rehearsal.data));
  // Once it is sent, a change cannot be called back, so nothing offers to.
  const sent = change.isPending;
  function cancel() {
    close();
    if (change.error) refresh(); // It may have been made, or refused because the view is out of date.
  }
  return (
    <Dialog title={title ?? label} wide={preview && rehearsal.isSuccess} held={sent} close={cancel}>
      {/* Any edit withdraws the preview, so that what is confirmed is what was shown. */}
      <form ref={opened} className="stack" onChange={rehearsal.reset} onSubmit={submitted(submit, initial)}>
        {children}
        {rehearsal.data}
        {step.error && <Failure error={step.error} />}
        <InDoubt error={change.error} />
        <footer className="row">
          {sent && (
            <span className="muted small" role="status">
              Sent. Waiting for the server…
            </span>
          )}
          <button type="button" disabled={sent} onClick={cancel}>
            Cancel
          </button>
          <button type="submit" className={grave ? "primary danger" : "primary"} disabled={sent || step.isPending}>
            {preview && step !== change ? "Show its reach" : label}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

function InDoubt({ error }: { error: Error | null }) {
  return isInconclusive(error) && <p className="muted">It may have gone through. Sending it again is safe.</p>;
}

/** A button for a change that needs no details. */
export function Act({ label, run }: { label: string; run: () => Promise<unknown> }) {
  const change = useMutation({ mutationFn: () => attempt(run), onSuccess: refresh });
  function close() {
    change.reset();
    refresh();
  }
  return (
    <>
      <button type="button" disabled={change.isPending} onClick={() => change.mutate()}>
        {label}
      </button>
      {change.error && (
        <Outcome title={label} close={close}>
          <Failure error={change.error} retry={isInconclusive(change.error) ? change.mutate : undefined} />
          <InDoubt error={change.error} />
        </Outcome>
      )}
    </>
  );
}
