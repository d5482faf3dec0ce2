// Postgres's own account of G2. Triggers note each committed row whose writer did not hold the actor's shard.
// That shows a broken fence even when the stray write happens to do no harm.

const TRIGGERS = `
  CREATE TABLE trespasses (relation text, actor text, application text, at timestamptz DEFAULT clock_timestamp());

  CREATE FUNCTION witness(relation text, workspace text, actor text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO trespasses SELECT relation, actor, current_setting('application_name')
    WHERE NOT EXISTS (
      SELECT FROM shards JOIN nodes ON holder = incarnation,
        sha256(convert_to(workspace, 'UTF8') || '\\x00'::bytea || convert_to(actor, 'UTF8') || '\\x00'::bytea) hash
      WHERE shard = (get_byte(hash, 0) * 256 + get_byte(hash, 1)) % 1024
        AND application = current_setting('application_name'))
  $$;
  ${[
    ["document_log", "NEW.document"],
    ["events", "NEW.channel::text"],
    ["run_steps", "(SELECT agent::text FROM runs WHERE id = NEW.run)"],
  ]
    .map(
      ([table, actor]) => `
        CREATE FUNCTION witness_${table}() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN PERFORM witness('${table}', NEW.workspace, ${actor}); RETURN NULL; END $$;
        CREATE TRIGGER witness AFTER INSERT ON ${table} FOR EACH ROW EXECUTE FUNCTION witness_${table}();`,
    )
    .join("")}`;

/** Starts watching, and gives a function that throws if there has been such a write. */
export async function witnessWrites(postgres) {
  await postgres.sql(TRIGGERS);
  return async () => {
    const rows = await postgres.sql("SELECT * FROM trespasses ORDER BY at LIMIT 5");
    if (rows.length) throw new Error(`G2: a node committed for an actor that it did not hold: ${JSON.stringify(rows)}`);
  };
}
