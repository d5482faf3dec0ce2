//! The people and agents in a workspace.

use super::{ADMIN, Done, Limit, MEMBER, Page, records};
use crate::{
    access::{Kind, Role},
    catalogue::operations,
    ids::MemberId,
};

records! {
    Member {
        id: MemberId,
        kind: Kind,
        /// What follows `@` in a mention.
        handle: String,
        name: String,
        role: Role,
        /// A removed member stays listed, as the author of what they wrote.
        removed: bool,
    }
}

operations! {
    {
        /// List the workspace's people and agents
        "member.list", Get "/v1/members", MEMBER;
        ListMembers {
            /// The `next_cursor` of the page before.
            cursor: Option<MemberId>,
            limit: Option<Limit>,
        } -> Page<Member>
    }
    {
        /// Remove a person or an agent, and end their sessions, tokens and runs
        "member.remove", Delete "/v1/members/{member}", ADMIN;
        RemoveMember { member: MemberId } -> Done
    }
}
