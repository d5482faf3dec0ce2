// A document's log and snapshots, read from Postgres.

import * as Y from "yjs";
import { updateFrom } from "./frames.mjs";
import { range, until } from "./wait.mjs";

export function logOf(plenum, name) {
  return plenum.sql("SELECT * FROM document_log WHERE document = $1 ORDER BY sequence", [name]);
}

/** Enough small edits to be worth a snapshot, in a root of their own. */
export function filler() {
  const doc = new Y.Doc();
  return range(500).map((index) => updateFrom(doc, () => doc.getText("filler").insert(index, "x")));
}

/** Waits until a snapshot of each document covers its whole log. */
export function compacted(plenum, ...names) {
  const behind = () =>
    plenum.sql(
      `SELECT name FROM unnest($1::text[]) name
       WHERE NOT coalesce((SELECT max(sequence) FROM document_snapshots WHERE document = name)
                       >= (SELECT coalesce(max(sequence), 0) FROM document_log WHERE document = name), false)`,
      [names],
    );
  return until("snapshots", async () => (await behind()).length === 0, { timeout: 40_000, state: behind });
}
