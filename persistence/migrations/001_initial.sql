create type member_kind as enum ('human', 'agent');
create type member_role as enum ('member', 'admin', 'owner');
create type message_kind as enum ('text', 'notice');
create type model_provider as enum ('anthropic', 'openai', 'compatible');
create type run_state as enum ('queued', 'running', 'succeeded', 'failed', 'stopped', 'interrupted');

-- The fence. An actor's write locks its node's row, and a node is replaced by deleting that row.
create table nodes (
    incarnation uuid primary key,
    address text not null,
    role text not null,
    -- The application_name of its connections, by which they can be cut off.
    application text not null,
    draining boolean not null default false,
    started_at timestamptz not null default now()
);

create table shards (
    shard smallint primary key,
    holder uuid references nodes on delete set null,
    moves bigint not null default 0
);
create index on shards (holder, shard);
insert into shards (shard) select generate_series(0, 1023);

create table accounts (
    id uuid primary key,
    email text not null unique,
    password_hash text,
    created_at timestamptz not null default now()
);

create table workspaces (
    id text collate "C" primary key,
    name text not null,
    created_at timestamptz not null default now()
);

create table members (
    id uuid primary key,
    workspace text collate "C" not null references workspaces,
    kind member_kind not null,
    account uuid references accounts,
    handle text not null,
    name text not null,
    role member_role not null,
    instructions text not null default '',
    removed boolean not null default false,
    check ((kind = 'human') = (account is not null))
);
create index on members (workspace, id);
create unique index members_handle on members (workspace, handle) where not removed;
create unique index members_account on members (account, workspace) where not removed;

-- Browser sessions, which expire, and API tokens, which have a name. Revoking one deletes it.
create table credentials (
    id uuid primary key,
    workspace text collate "C" not null,
    member uuid not null references members,
    hash bytea not null unique,
    name text,
    created_at timestamptz not null default now(),
    expires_at timestamptz
);
create index on credentials (member);

-- One-time links. `member` made an invitation, or is the one whose password a link sets.
create table links (
    id uuid primary key,
    purpose text not null check (purpose in ('setup', 'invitation', 'password')),
    hash bytea not null unique,
    workspace text collate "C" references workspaces,
    member uuid references members,
    role member_role,
    created_at timestamptz not null default now(),
    expires_at timestamptz not null
);

create table password_attempts (
    key text primary key,
    count integer not null,
    resets_at timestamptz not null
);

-- The results of writes that came with an Idempotency-Key. Sealed, since some hold a new token.
create table receipts (
    workspace text collate "C" not null,
    member uuid not null,
    key text collate "C" not null,
    run uuid,
    fingerprint bytea not null,
    result bytea not null,
    created_at timestamptz not null default now(),
    primary key (workspace, member, key)
);
create index on receipts (created_at) where run is null;

create table channels (
    id uuid primary key,
    workspace text collate "C" not null references workspaces,
    name text not null,
    last_event bigint not null default 0,
    created_at timestamptz not null default now(),
    constraint channels_name unique (workspace, name)
);

create table events (
    workspace text collate "C" not null,
    channel uuid not null references channels,
    position bigint not null,
    event text not null,
    created_at timestamptz not null default now(),
    primary key (channel, position)
);

create table documents (
    id uuid primary key,
    workspace text collate "C" not null,
    channel uuid not null references channels,
    title text not null,
    created_by uuid not null references members,
    created_at timestamptz not null default now()
);
create index on documents (channel, id);

create table messages (
    id uuid primary key,
    workspace text collate "C" not null,
    channel uuid not null references channels,
    position bigint not null,
    kind message_kind not null,
    author uuid not null references members,
    text text not null,
    mentions uuid[] not null,
    document uuid references documents,
    run uuid,
    operation_id text,
    created_at timestamptz not null default now(),
    unique (channel, position)
);

-- Every change to every live document. `updates` is one or more Yjs v1 updates, each after its
-- length as a varint, so two rows are merged by joining their bytes.
create table document_log (
    workspace text collate "C" not null,
    document text collate "C" not null,
    sequence bigint not null,
    author text not null,
    run uuid,
    -- The author sent content under a Yjs client id that someone else used first.
    relayed boolean not null,
    created_at timestamptz not null default now(),
    updates bytea not null,
    primary key (workspace, document, sequence)
);

-- A document as of one log row. `state` is one update, and `waiting` is framed like the log.
create table document_snapshots (
    workspace text collate "C" not null,
    document text collate "C" not null,
    sequence bigint not null,
    state bytea not null,
    waiting bytea not null,
    -- Who first used each Yjs client id: pairs of a varint and a string.
    owners bytea not null,
    primary key (workspace, document)
);

-- Postgres's default compression is slower than the rest of a write or a load put together.
alter table document_log alter updates set storage external;
alter table document_snapshots alter state set storage external;

create table models (
    workspace text collate "C" primary key references workspaces,
    provider model_provider not null,
    model text not null,
    base_url text,
    sealed_key bytea,
    set_by_owner boolean not null
);

create table runs (
    id uuid primary key,
    workspace text collate "C" not null,
    channel uuid not null references channels,
    agent uuid not null references members,
    asked_by uuid not null references members,
    message uuid not null references messages,
    -- Its message's position, which is the order that runs are worked through in.
    position bigint not null,
    state run_state not null default 'queued',
    activity text,
    document uuid references documents,
    error text,
    input_tokens bigint not null default 0,
    output_tokens bigint not null default 0,
    revision integer not null default 1,
    -- The W3C traceparent of the request that queued it.
    trace text,
    created_at timestamptz not null default now()
);
create index on runs (channel, id);
create index on runs (agent, channel, position) where state in ('queued', 'running');

create table run_steps (
    workspace text collate "C" not null,
    run uuid not null references runs,
    index integer not null,
    step json not null,
    primary key (run, index)
);
