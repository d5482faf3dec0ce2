//! Agents. Each is also a member, and is removed as one.

use super::{ADMIN, Limit, MEMBER, Page, records};
use crate::{catalogue::operations, ids::MemberId};

records! {
    Agent {
        id: MemberId,
        /// What follows `@` in a mention.
        handle: String,
        name: String,
        instructions: String,
    }
}

operations! {
    {
        /// Add an agent, which answers when it is mentioned
        "agent.create", Post "/v1/agents", ADMIN, arguments: &["name"];
        CreateAgent {
            /// Its handle is this in lowercase, with hyphens between the words.
            #[schemars(length(min = 1, max = 64))]
            name: String,
            /// What it is for, and how it should work.
            #[schemars(length(max = 20_000))]
            instructions: Option<String>,
        } -> Agent
    }
    {
        /// List the workspace's agents
        "agent.list", Get "/v1/agents", MEMBER;
        ListAgents {
            /// The `next_cursor` of the page before.
            cursor: Option<MemberId>,
            limit: Option<Limit>,
        } -> Page<Agent>
    }
    {
        /// Change an agent's instructions
        "agent.update", Patch "/v1/agents/{agent}", ADMIN;
        UpdateAgent {
            agent: MemberId,
            #[schemars(length(max = 20_000))]
            instructions: String,
        } -> Agent
    }
}
