/** What went wrong. Only after `io` may trying again help. */
export type ErrorKind =
  | "invalid-argument"
  | "invalid-input"
  | "no-corpus"
  | "not-found"
  | "collected"
  | "missing-dataset"
  | "unknown-suffix"
  | "pack"
  | "root"
  | "corrupt"
  | "unsupported"
  | "limit"
  | "budget"
  | "conflict"
  | "denied"
  | "io";

/** The error of every call. Its message never holds a password or a signed URL. */
export class DpkError extends Error {
  override readonly name = "DpkError";
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}
