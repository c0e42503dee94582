import { type Change, type ChangesOptions, follow } from "./changes.js";
import { Connection, type Options } from "./connection.js";
import { CrewmindError } from "./errors.js";
import * as api from "./generated.js";

/** One agent's view of a Crewmind server. */
export class Crewmind {
  readonly connection: Connection;

  constructor(options: Options | Connection = {}) {
    this.connection = options instanceof Connection ? options : new Connection(options);
  }

  /** A client that the server confines to one subject, such as an end user, and to memories that have none. */
  forSubject(subject: string): Crewmind {
    return new Crewmind(this.connection.within({ subject: checkedName("subject", subject) }));
  }

  /** A client whose calls belong to one run: a task, a thread or a conversation. */
  inRun(run: string): Crewmind {
    return new Crewmind(this.connection.within({ run: checkedName("run", run) }));
  }

  async remember(content: string, fields: Omit<api.MemoryInput, "content"> = {}) {
    const [memory] = await this.rememberAll([{ ...fields, content }]);
    return memory as api.MemoryFragment;
  }

  /** Stores all of them, or none. */
  async rememberAll(memories: api.MemoryInput[]) {
    return (await this.#call(api.RememberDocument, { memories: memories.map(keyed) })).remember;
  }

  /** Stores what was said, and lets the server decide what each turn is. */
  async observe(turns: api.TurnInput[], options: Omit<api.ObserveMutationVariables, "turns"> = {}) {
    return (await this.#call(api.ObserveDocument, { ...options, turns: turns.map(keyed) })).observe;
  }

  async revise(id: string, content: string, options: Omit<api.ReviseMutationVariables, "id" | "content"> = {}) {
    return (await this.#call(api.ReviseDocument, keyed({ ...options, id, content }))).revise;
  }

  /** What a memory says, one thing at a time. Undefined if there is no such memory. */
  async facts(id: string) {
    return (await this.#call(api.FactsDocument, { id })).memory?.facts;
  }

  /** What holds for a subject whatever the task, each line with its `fact`. */
  async profile(options: api.ProfileQueryVariables = {}) {
    return (await this.#call(api.ProfileDocument, options)).profile;
  }

  /** What holds of a person, organisation, place or thing, and what held before. Null if no memory names it. */
  async entity(name: string, options: Omit<api.EntityQueryVariables, "name"> = {}) {
    return (await this.#call(api.EntityDocument, { ...options, name })).entity;
  }

  async recall(query: string, options: Omit<api.RecallQueryVariables, "query"> = {}) {
    return (await this.#call(api.RecallDocument, { ...options, query })).recall;
  }

  /** What bears on the query, as `text` for a prompt, within a budget of tokens. */
  async context(query: string, options: Omit<api.ContextQueryVariables, "query"> = {}) {
    return (await this.#call(api.ContextDocument, { ...options, query })).context;
  }

  /** Proposes a memory for a common space, `shared` by default, whose policy decides. */
  async promote(id: string, options: Omit<api.PromoteMutationVariables, "id"> = {}) {
    return (await this.#call(api.PromoteDocument, keyed({ ...options, id }))).promote;
  }

  /** Withdraws a wrong memory, and what was built on it. */
  async retract(id: string, reason: string, options: Omit<api.RetractMutationVariables, "id" | "reason"> = {}) {
    return (await this.#call(api.RetractDocument, keyed({ ...options, id, reason }))).retract;
  }

  /** Withdraws one fact wherever it is surely told, and keeps the rest of each text. */
  async retractFact(id: string, reason: string, options: Omit<api.RetractFactMutationVariables, "id" | "reason"> = {}) {
    return (await this.#call(api.RetractFactDocument, keyed({ ...options, id, reason }))).retractFact;
  }

  /** Erases one fact for good wherever it is surely told. The rest of each text stays, with a new id. */
  async forgetFact(id: string, options: Omit<api.ForgetFactMutationVariables, "id"> = {}) {
    return (await this.#call(api.ForgetFactDocument, keyed({ ...options, id }))).forgetFact;
  }

  /** The agent's own memories that are in question. */
  async rechecks(options: api.RechecksQueryVariables = {}) {
    return (await this.#call(api.RechecksDocument, options)).rechecks;
  }

  /** It takes no idempotency key, so it is never sent twice. */
  async answerRecheck(id: string, stillHolds: boolean, options: { correction?: string } = {}) {
    return (await this.#call(api.AnswerRecheckDocument, { ...options, id, stillHolds }, false)).answerRecheck;
  }

  /** With an `externalId` that is known, it gives that session. */
  async startSession(options: api.StartSessionMutationVariables = {}) {
    const variables = options.externalId ? options : keyed(options);
    return (await this.#call(api.StartSessionDocument, variables)).startSession;
  }

  async endSession(id: string, options: Omit<api.EndSessionMutationVariables, "id"> = {}) {
    return (await this.#call(api.EndSessionDocument, { ...options, id })).endSession;
  }

  /** The present place in the change feed. */
  async changeCursor() {
    return (await this.#call(api.ChangeCursorDocument, {})).changeCursor;
  }

  /** Each change that this agent may see, once and in order, from `after` or from when iteration begins. */
  changes(options: ChangesOptions = {}): AsyncGenerator<Change, void> {
    return follow(this.connection, options);
  }

  /** Any other operation of the schema. It is tried again only if it is said to be `repeatable`. */
  graphql<Result>(query: string, variables: object = {}, { repeatable = false } = {}): Promise<Result> {
    return this.connection.graphql(query, variables, repeatable);
  }

  #call<Result, Variables>(
    document: api.TypedDocumentString<Result, Variables>,
    variables: NoInfer<Variables>,
    repeatable = true,
  ): Promise<Result> {
    return this.connection.graphql(String(document), variables, repeatable);
  }
}

/** The key is made once for a call, so that every attempt carries the same. */
function keyed<Input extends { idempotencyKey?: string | null }>(input: Input): Input {
  return { ...input, idempotencyKey: input.idempotencyKey ?? crypto.randomUUID() };
}

/** An id that turns out to be undefined must not give a client that sees everyone. */
function checkedName(what: string, name: string): string {
  if (typeof name === "string" && name && name === name.trim() && name.isWellFormed()) return name;
  throw new CrewmindError("INVALID_INPUT", `A ${what} must be a text, not empty, and with no space at either end.`);
}
