export type ErrorCode =
  | "UNAUTHENTICATED"
  | "FORBIDDEN"
  | "NOT_FOUND"
  | "INVALID_INPUT"
  | "CONFLICT"
  | "LIMIT_EXCEEDED"
  | "PARTLY_DONE"
  | "UNAVAILABLE"
  | "INTERNAL";

/** An error as GraphQL carries it. */
export interface Refusal {
  message: string;
  extensions?: { code?: unknown; [detail: string]: unknown };
}

export class CrewmindError extends Error {
  override readonly name = "CrewmindError";
  readonly code: ErrorCode;
  /** The `field`, `item` and `limit` at fault, where the server names them. */
  readonly details: Record<string, unknown>;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; details?: Record<string, unknown> } = {}) {
    super(message, options);
    this.code = code;
    this.details = options.details ?? {};
  }

  static from({ message, extensions }: Refusal): CrewmindError {
    const { code = "INTERNAL", ...details } = extensions ?? {};
    return new CrewmindError(code as ErrorCode, message, { details });
  }
}

export const isUnavailable = (error: unknown) => error instanceof CrewmindError && error.code === "UNAVAILABLE";
