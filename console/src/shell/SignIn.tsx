import { useMutation } from "@tanstack/react-query";
import { ApiError, send } from "../api/client";
import { storeKey } from "../api/key";
import { Field, submitted } from "../ui/forms";
import { Failure } from "../ui/states";
import logo from "./logo.svg";
import { ViewerQuery } from "./viewer";

export function SignIn({ done }: { done: () => void }) {
  const attempt = useMutation({
    mutationFn: async (key: string) => {
      if (!/^[!-~]+$/.test(key)) throw new ApiError("UNAUTHENTICATED", "That is not a key.");
      await send(ViewerQuery, {}, key);
      storeKey(key);
    },
    onSuccess: done,
  });
  return (
    <main className="sign-in">
      <title>Sign in · Crewmind</title>
      <form className="card stack" onSubmit={submitted((form) => attempt.mutate(form.text("key").trim()))}>
        <img src={logo} alt="" width={44} height={44} />
        <h1>Sign in to Crewmind</h1>
        <p className="muted">The console shows exactly what an agent’s key may see.</p>
        <Field label="Key" name="key" type="password" autoComplete="off" required autoFocus />
        {attempt.error && <Failure error={attempt.error} />}
        <button type="submit" className="primary" disabled={attempt.isPending}>
          Sign in
        </button>
        <p className="muted small">
          The operator’s key is in <code>admin.key</code> in the server’s home, and the demo’s are in{" "}
          <code>demo-keys.json</code>. The key is kept until this tab closes.
        </p>
      </form>
    </main>
  );
}
