/** Sends requests to one server under one key, and tries again where that is safe. */

import { CrewmindError, isUnavailable, type Refusal } from "./errors.js";

export interface Options {
  /** With its base path, if it has one. By default `CREWMIND_URL`, or else the server on this machine. */
  url?: string;
  /** An agent's key. By default `CREWMIND_KEY`. */
  key?: string;
  /** For each attempt. 60,000 by default. */
  timeoutMs?: number;
  /** How often a call is tried again when the server is unavailable. 3 by default. */
  retries?: number;
  fetch?: typeof fetch;
  /** For the change feed, where the runtime has no global `WebSocket`. */
  webSocket?: unknown;
}

export interface Scope {
  readonly subject?: string;
  readonly run?: string;
}

const environment = (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env ?? {};

export class Connection {
  readonly url: string;
  readonly retries: number;
  readonly scope: Scope;
  readonly #key: string;
  readonly #options: Options;

  constructor(options: Options, scope: Scope = {}) {
    const url = options.url ?? (environment.CREWMIND_URL || "http://127.0.0.1:8765");
    this.url = url.trim().replace(/(\/graphql)?\/?$/, "");
    this.retries = options.retries ?? 3;
    this.scope = scope;
    // A key that was meant to be given, and is missing, is no reason to act as whichever agent the environment names.
    this.#key = (("key" in options ? options.key : environment.CREWMIND_KEY) ?? "").trim();
    this.#options = { ...options, url: this.url, key: this.#key };
    if (!/^https?:\/\/[^/]/.test(this.url)) {
      throw new CrewmindError("INVALID_INPUT", "The server's address must begin with http:// or https://.");
    }
    if (!/^[!-~]+$/.test(this.#key)) {
      throw new CrewmindError("UNAUTHENTICATED", "Give an agent's key, or set CREWMIND_KEY.");
    }
  }

  within(scope: Scope): Connection {
    return new Connection(this.#options, { ...this.scope, ...scope });
  }

  get webSocket(): unknown {
    return this.#options.webSocket;
  }

  get headers(): Record<string, string> {
    const { subject, run } = this.scope;
    return {
      Authorization: `Bearer ${this.#key}`,
      ...(subject && { "Crewmind-Subject": ascii(subject) }),
      ...(run && { "Crewmind-Run": ascii(run) }),
    };
  }

  graphql<Result>(query: string, variables: unknown, repeatable: boolean): Promise<Result> {
    return this.#attempts(repeatable, async () => {
      const reply = await this.#post<{ data?: Result; errors?: Refusal[] }>("/graphql", { query, variables });
      if (reply.errors?.[0]) throw CrewmindError.from(reply.errors[0]);
      return reply.data ?? this.#notCrewmind();
    });
  }

  /** The server's MCP endpoint keeps no session, so one request is a whole exchange. */
  mcp<Result>(path: string, method: string, params: unknown, repeatable: boolean): Promise<Result> {
    return this.#attempts(repeatable, async () => {
      const request = { jsonrpc: "2.0", id: 1, method, params };
      const reply = await this.#post<{ result?: Result; error?: Refusal }>(path, request);
      if (reply.error) throw new CrewmindError(MCP_CODES[reply.status] ?? "INVALID_INPUT", reply.error.message);
      return reply.result ?? this.#notCrewmind();
    });
  }

  async #attempts<Result>(repeatable: boolean, attempt: () => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(repeatable && isUnavailable(error) && failures < this.retries)) throw error;
      }
      await backOff(failures);
    }
  }

  async #post<Reply>(path: string, request: unknown): Promise<Reply & { status: number }> {
    const { fetch: send = fetch, timeoutMs = 60_000 } = this.#options;
    const headers = { ...this.headers, "Content-Type": "application/json", Accept: ACCEPTED };
    const init = { method: "POST", headers, body: JSON.stringify(request), signal: AbortSignal.timeout(timeoutMs) };
    const response = await send(this.url + path, init).catch((cause: Error) => {
      throw new CrewmindError("UNAVAILABLE", `No Crewmind server answers at ${this.url}: ${cause.message}`, { cause });
    });
    const reply = await response.json().catch(() => this.#notCrewmind(`HTTP ${response.status}, and `));
    return { ...reply, status: response.status };
  }

  #notCrewmind(status = ""): never {
    throw new CrewmindError("UNAVAILABLE", `${this.url} answered ${status}not as Crewmind does.`);
  }
}

const ACCEPTED = "application/json, text/event-stream";
const MCP_CODES = { 401: "UNAUTHENTICATED", 403: "FORBIDDEN", 503: "UNAVAILABLE" } as Partial<
  Record<number, CrewmindError["code"]>
>;

export const backOff = (failures: number) =>
  new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, 8000) * (0.5 + Math.random() / 2)));

/** `fetch` refuses most scripts in a header, and would send é in another encoding than the server reads. */
const ascii = (name: string) => (/^[\w.:@-]+$/.test(name) ? name : `UTF-8''${encodeURIComponent(name)}`);
