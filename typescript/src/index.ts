export type { Change, ChangesOptions } from "./changes.js";
export { Crewmind } from "./client.js";
export type { Options } from "./connection.js";
export { CrewmindError, type ErrorCode } from "./errors.js";
export type {
  Action,
  FactFragment as Fact,
  FactInput,
  Kind,
  MemoryFilter,
  MemoryFragment as Memory,
  MemoryInput,
  RecheckFragment as Recheck,
  SessionFragment as Session,
  Status,
  TurnInput,
} from "./generated.js";
