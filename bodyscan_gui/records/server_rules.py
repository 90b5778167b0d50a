"""What PostgreSQL itself enforces, whichever program connects.

Each account is a login of its own, which owns nothing. Triggers hold it to the role in its row of `accounts`. The
rules are dropped before each migration and made again after it, so a change to them needs a migration, if an empty one.
"""

from sqlalchemy import Column, Connection, LargeBinary, MetaData, Table, Text

from bodyscan_gui.records import rooms
from bodyscan_gui.records.tables import metadata, patient_columns, revisions

SCHEMA = "bodyscan"
TAKE_TURN = "pg_advisory_xact_lock(1113871203)"

accounts = Table(
    "accounts",
    MetaData(),
    Column("login", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("name", "role", "verifier")),
    *(Column(name, LargeBinary, nullable=False) for name in ("salt", "public_key")),
)

_TABLES = """
CREATE TABLE IF NOT EXISTS accounts (
    login text PRIMARY KEY, name text NOT NULL UNIQUE,
    role text NOT NULL CHECK (role IN ('staff', 'clinician', 'administrator')),
    verifier text NOT NULL CHECK (verifier LIKE 'SCRAM-SHA-256$%'), salt bytea NOT NULL, public_key bytea NOT NULL
);
CREATE TABLE IF NOT EXISTS receipts (number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, token uuid NOT NULL);
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
"""

# By signature. `refuse` gives its words to the user.
_FUNCTIONS = {
    "is_owner() RETURNS boolean STABLE": """
        RETURN pg_has_role(session_user, (SELECT nspowner FROM pg_namespace WHERE nspname = '{schema}'), 'member');""",
    "own_name() RETURNS text STABLE": "RETURN (SELECT name FROM accounts WHERE login = session_user);",
    "has_role(wanted text) RETURNS boolean STABLE": """
        RETURN is_owner() OR EXISTS (SELECT FROM accounts WHERE login = session_user
            AND (role IN (wanted, 'administrator') OR wanted = 'staff'));""",
    "refuse(words text) RETURNS void": "RAISE USING MESSAGE = words, ERRCODE = 'BS001';",
    # An open connection outlasts the password that opened it. Each new password has a new salt.
    "require_session(signed_in_salt text) RETURNS void STABLE": """
        IF is_owner() THEN RETURN; END IF;
        IF NOT EXISTS (SELECT FROM accounts WHERE login = session_user AND signed_in_salt IN ('', encode(salt, 'hex')))
            THEN RAISE invalid_password;
        ELSIF EXISTS (SELECT FROM settings WHERE name = 'moved_away') THEN
            RAISE USING MESSAGE = (SELECT value FROM settings WHERE name = 'moved_away'), ERRCODE = 'BS002';
        END IF;""",
    "begin_write(given uuid, signed_in_salt text) RETURNS text": """
        PERFORM {take_turn};
        PERFORM require_session(signed_in_salt);
        INSERT INTO receipts (token) VALUES (given);
        IF lastval() % 1000 = 0 THEN DELETE FROM receipts WHERE number < (SELECT lastval() - 100000); END IF;
        RETURN (SELECT version_num FROM alembic_version);""",
    "was_stored(given uuid) RETURNS boolean": """
        PERFORM {take_turn};
        RETURN EXISTS (SELECT FROM receipts WHERE token = given);""",
    # Unlike DELETE, this also frees the tables' files.
    "close_after_move(move_id text) RETURNS void": """
        IF NOT has_role('administrator') THEN PERFORM refuse('Only an administrator may move the records.'); END IF;
        INSERT INTO settings VALUES ('moved_away', move_id);
        TRUNCATE patients, rooms CASCADE;""",
    "needs_role() RETURNS trigger": """
        IF NOT has_role(TG_ARGV[0]) THEN PERFORM refuse('Your role may not change that.'); END IF;
        RETURN NULL;""",
    "guard_revision() RETURNS trigger": """
        IF TG_OP != 'INSERT' AND old.signed_at IS NOT NULL THEN
            IF TG_OP = 'UPDATE' THEN RAISE 'signed_revisions_stay'; END IF;
            IF NOT is_owner() AND (NOT has_role('administrator')
                OR EXISTS (SELECT FROM visits JOIN patients ON key = old.patient WHERE id = old.visit)) THEN
                PERFORM refuse('A signed revision goes only when an administrator deletes its patient.');
            END IF;
        ELSIF TG_OP != 'DELETE' AND NOT is_owner()
            AND (NOT has_role('clinician') OR new.signed_by IS DISTINCT FROM own_name()) THEN
            PERFORM refuse('Only a clinician may sign, and only under their own name.');
        END IF;
        RETURN coalesce(new, old);""",
    "guard_part() RETURNS trigger": """
        IF EXISTS (SELECT FROM revisions WHERE key IN (old.revision, new.revision) AND signed_at IS NOT NULL)
            AND (TG_OP = 'UPDATE' OR NOT is_owner()) THEN
            RAISE 'signed_parts_stay';
        END IF;
        RETURN coalesce(new, old);""",
    "guard_patient() RETURNS trigger": """
        IF NOT has_role('administrator') AND ({is_used}) THEN
            PERFORM refuse('Only an administrator may delete a patient.');
        END IF;
        RETURN old;""",
    "guard_audit() RETURNS trigger": """
        IF TG_OP = 'UPDATE' AND (new.action != ''
            OR (new.number, new.digest, new.link) != (old.number, old.digest, old.link)) THEN
            RAISE 'audit_stays';
        ELSIF is_owner() THEN
            NULL;
        ELSIF (TG_OP = 'UPDATE' OR new.blanked IS NOT NULL) AND NOT has_role('administrator') THEN
            PERFORM refuse('Only an administrator may delete a patient.');
        ELSIF TG_OP = 'INSERT' AND new.staff IS DISTINCT FROM own_name() THEN
            PERFORM refuse('An audit entry names the account that makes it.');
        END IF;
        RETURN new;""",
    "follow_account() RETURNS trigger": """
        IF coalesce(new.login, old.login) !~ '^{group}_[0-9a-f]+$' OR new.login != old.login OR new.name != old.name
            OR NOT has_role('administrator') AND NOT (TG_OP = 'UPDATE' AND new.role = old.role) THEN
            PERFORM refuse('Only an administrator may manage accounts.');
        END IF;
        -- Making a login afresh cuts off its open connections. PostgreSQL lets nobody drop their own.
        IF TG_OP != 'UPDATE' OR new.verifier != old.verifier AND new.login != session_user THEN
            EXECUTE format('DROP ROLE IF EXISTS %I', coalesce(new.login, old.login));
            IF TG_OP != 'DELETE' THEN EXECUTE format('CREATE ROLE %I LOGIN IN ROLE {group}', new.login); END IF;
        END IF;
        IF TG_OP != 'DELETE' THEN EXECUTE format('ALTER ROLE %I PASSWORD %L', new.login, new.verifier); END IF;
        RETURN coalesce(new, old);""",
}
_TRIGGERS = (
    """signing BEFORE INSERT OR UPDATE ON revisions FOR EACH ROW WHEN (new.signed_at IS NOT NULL)
        EXECUTE FUNCTION guard_revision()""",
    """signed BEFORE UPDATE OR DELETE ON revisions FOR EACH ROW WHEN (old.signed_at IS NOT NULL)
        EXECUTE FUNCTION guard_revision()""",
    "guard BEFORE INSERT OR UPDATE OR DELETE ON parts FOR EACH ROW EXECUTE FUNCTION guard_part()",
    "guard BEFORE DELETE ON patients FOR EACH ROW EXECUTE FUNCTION guard_patient()",
    "guard BEFORE INSERT OR UPDATE ON audit FOR EACH ROW EXECUTE FUNCTION guard_audit()",
    "guard BEFORE INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION follow_account()",
)


def drop_rules(db: Connection) -> None:
    names = ", ".join(signature.partition("(")[0] for signature in _FUNCTIONS)
    db.exec_driver_sql(f"DROP FUNCTION IF EXISTS {names} CASCADE")


def make_rules(db: Connection, group: str) -> None:
    columns = (revisions.c.patient, *patient_columns())
    is_used = " OR ".join(f'EXISTS (SELECT FROM "{it.table.name}" WHERE "{it.name}" = old.key)' for it in columns)
    names = {"schema": SCHEMA, "group": group, "is_used": is_used, "take_turn": TAKE_TURN}
    rooms.metadata.create_all(db)
    statements = [_TABLES]
    for signature, body in _FUNCTIONS.items():
        statements.append(
            f"CREATE FUNCTION {signature} LANGUAGE plpgsql SECURITY DEFINER SET search_path = {SCHEMA}, pg_temp "
            f"AS $body$ BEGIN {body.format(**names)} END $body$"
        )
    statements += [f"CREATE TRIGGER {trigger}" for trigger in _TRIGGERS]
    statements += [
        f"CREATE TRIGGER role BEFORE INSERT OR UPDATE OR DELETE ON \"{name}\" EXECUTE FUNCTION needs_role('{role}')"
        for name, table in metadata.tables.items()
        if (role := table.info.get("written_by"))
    ]
    statements.append("CREATE POLICY own ON accounts USING (login = session_user OR has_role('administrator'))")
    # Or an account could hang one on a temporary table of its own, where it would act on made-up rows.
    triggers = ", ".join(each.partition("(")[0] for each in _FUNCTIONS if each.endswith("trigger"))
    statements.append(f"REVOKE EXECUTE ON FUNCTION {triggers} FROM PUBLIC")
    db.exec_driver_sql(";".join(statements))
    if db.execute(accounts.select().limit(1)).first():
        admit_accounts(db, group)


def admit_accounts(db: Connection, group: str) -> None:
    if not db.exec_driver_sql(f"SELECT 1 FROM pg_roles WHERE rolname = '{group}'").first():
        db.exec_driver_sql(f"CREATE ROLE {group}")
    grants = [
        f"USAGE ON SCHEMA {SCHEMA}",
        f"USAGE ON ALL SEQUENCES IN SCHEMA {SCHEMA}",
        "SELECT ON alembic_version, receipts",
        "SELECT, INSERT, UPDATE, DELETE ON accounts, rooms, deletions",
        "UPDATE ON audit",
        *(
            f'SELECT, INSERT{"" if table.info.get("only_added_to") else ", UPDATE, DELETE"} ON "{name}"'
            for name, table in metadata.tables.items()
        ),
    ]
    db.exec_driver_sql(";".join(f"GRANT {grant} TO {group}" for grant in grants))
