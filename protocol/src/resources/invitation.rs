//! Links that let one person join a workspace.

use super::{ADMIN, Done, Limit, Page, records, session::Session};
use crate::{
    access::{Need, Role},
    catalogue::operations,
    ids::{LinkId, MemberId, Timestamp},
};

records! {
    Invitation { id: LinkId, role: Role, created_by: MemberId, created_at: Timestamp, expires_at: Timestamp }

    NewInvitation {
        invitation: Invitation,
        /// Shown this once.
        url: String,
    }

    InvitationPreview {
        /// The workspace's name.
        workspace: String,
        /// The name of the person who made the link.
        invited_by: String,
    }
}

operations! {
    {
        /// Make a link that lets one person join, within seven days
        "invitation.create", Post "/v1/invitations", ADMIN, prints: Some("url");
        CreateInvitation {
            /// `member`, the default, or `admin`.
            role: Option<Role>,
        } -> NewInvitation
    }
    {
        /// List the invitations that can still be used
        "invitation.list", Get "/v1/invitations", ADMIN;
        ListInvitations {
            /// The `next_cursor` of the page before.
            cursor: Option<LinkId>,
            limit: Option<Limit>,
        } -> Page<Invitation>
    }
    {
        /// Withdraw an invitation
        "invitation.revoke", Delete "/v1/invitations/{invitation}", ADMIN;
        RevokeInvitation { invitation: LinkId } -> Done
    }
    {
        /// Show what an invitation is for, without using it
        "invitation.preview", Post "/v1/join/preview", Need::Anyone;
        PreviewInvitation {
            /// The part after `#` in the link.
            token: String,
        } -> InvitationPreview
    }
    {
        /// Join a workspace with an invitation, and sign in
        "invitation.accept", Post "/v1/join", Need::Anyone;
        AcceptInvitation {
            /// The part after `#` in the link.
            token: String,
            #[schemars(length(min = 1, max = 80))]
            name: String,
            #[schemars(length(min = 1, max = 254))]
            email: String,
            /// A new password or, if this email has an account here, that account's.
            #[schemars(length(min = 8, max = 1024))]
            password: String,
        } -> Session
    }
}
