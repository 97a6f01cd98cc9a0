// Answers the list of queries that all front ends are compared on, in Node and in workerd alike.

/** @typedef {{ query: string, subject?: unknown, filters?: Record<string, unknown> }} Question */

const toCamelCase = (/** @type {string} */ name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const toSnakeCase = (/** @type {string} */ name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** @param {object} object @param {(name: string) => string} spell */
const respelled = (object, spell) => Object.fromEntries(Object.entries(object).map(([key, value]) => [spell(key), value]));

/**
 * Gives the rows of a question from a loop and from pages, or the kind of its error.
 * @param {any} corpus @param {Question} question
 */
export async function answer(corpus, { query, subject, filters = {} }) {
  const subjects = subject === undefined ? [] : [subject];
  try {
    const asked = await corpus[toCamelCase(query)](...subjects, respelled(filters, toCamelCase));
    const ways = "data" in asked ? [asked.data.filter(Boolean)] : [await looped(asked), await paged(asked)];
    return { ways: ways.map((rows) => rows.map((/** @type {object} */ row) => respelled(row, toSnakeCase))) };
  } catch (error) {
    if (!(error instanceof Error && "kind" in error)) throw error;
    return { error: error.kind, message: error.message };
  }
}

/** @param {AsyncIterable<object>} query */
async function looped(query) {
  const rows = [];
  for await (const row of query) rows.push(row);
  return rows;
}

/** @param {import("dpk").NameQuery} query */
async function paged(query) {
  let page = await query.page({ limit: 2 });
  const rows = page.data;
  while (page.meta.nextCursor) {
    page = await query.page({ limit: 2500, cursor: page.meta.nextCursor });
    rows.push(...page.data);
  }
  return rows;
}
