// What all entry points export alike.

export type * from "./answers.js";
export { DpkError, type ErrorKind } from "./error.js";
export type * from "./options.js";
export type { FeedQuery, NameQuery, PairQuery, Query } from "./query.js";
export type { Rows } from "./rows.js";
