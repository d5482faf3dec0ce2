//! Where actors live, and how they are reached. It knows nothing of the product.
//!
//! A [`Directory`] starts an actor when it is first wanted. Callers hold a [`Handle`], which bounds
//! the actor's mailbox in bytes (G9), as actix itself does not. An actor that panics takes only
//! itself down, and the next caller gets a new one.

mod directory;
mod mailbox;

pub use directory::{Directory, Residence};
pub use mailbox::{Gone, Handle, Letter, Postage, Resident};
