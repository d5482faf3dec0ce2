//! The room actor. It puts all that happens in one channel in order: each command is one transaction
//! that makes the change, its events and the runs that it causes, and followers hear of it after the commit.

mod command;
mod feed;
mod follow;

use std::sync::Arc;

use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, WrapFuture};
pub(crate) use command::Command;
pub(crate) use feed::Feeds;
pub use follow::Follower;
use plenum_cluster::{Handle, Letter, Residence, Resident, Tenure};
use plenum_objects::{document::import, yjs::Replica};
use plenum_persistence::{Error, receipt::Receipt, run::Transition};
use plenum_protocol::{
    Code, Problem,
    event::Event,
    ids::{ChannelId, DocumentId, MemberId, RunId, Scoped},
    limits::DOCUMENT_BYTES,
    resources::{document::Document, message::Message, run::Run},
};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use tracing::Instrument;

use self::{command::Performed, feed::Notice};
use crate::{
    Runtime,
    call::{Answer, Call, Reply},
    live_under,
};

pub(crate) struct Mail {
    pub command: Command,
    pub receipt: Option<Receipt>,
    pub reply: Reply,
}

pub(crate) struct Room {
    runtime: Arc<Runtime>,
    residence: Residence<Self>,
    tenure: Arc<Tenure>,
}

impl Resident for Room {
    const KIND: &str = "room";
    type Key = Scoped<ChannelId>;
    type Mail = Mail;
}

impl Actor for Room {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        live_under(&self.tenure, self, context, |room| &room.residence);
    }
}

impl Handler<Letter<Self>> for Room {
    type Result = ();

    fn handle(&mut self, Letter { mail, postage }: Letter<Self>, context: &mut Context<Self>) {
        let Mail { command, receipt, mut reply } = mail;
        if self.tenure.is_ending() {
            return context.terminate();
        } else if reply.is_abandoned() {
            return;
        }
        reply.begin();
        let (runtime, channel, node) = (self.runtime.clone(), self.residence.key().clone(), self.tenure.node);
        let performing =
            async move { command::perform(&runtime.database, node, &channel, command, receipt.as_ref()).await };
        context.wait(performing.instrument(reply.span.clone()).into_actor(self).map(move |outcome, room, _| {
            room.conclude(outcome, reply);
            drop(postage);
        }));
    }
}

impl Room {
    fn conclude(&self, outcome: Result<Performed, Error>, reply: Reply) {
        let (feeds, channel) = (&self.runtime.feeds, self.residence.key());
        match outcome {
            Ok(Performed { result, events, wakes }) => {
                events.into_iter().for_each(|event| feeds.announce(channel, Notice::Stored(event)));
                wakes.into_iter().for_each(|agent| self.runtime.wake_agent(channel.workspace.scope(agent), channel.id));
                reply.send(Ok(Answer::Event(result.map(Box::new))));
            }
            Err(Error::Fenced) => reply.take_back(),
            Err(error) => {
                if matches!(error, Error::Unavailable(_)) {
                    feeds.announce(channel, Notice::Uncertain);
                }
                reply.send(Err(error.into()));
            }
        }
    }
}

/// A new message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Post {
    pub author: MemberId,
    pub text: String,
    pub document: Option<DocumentId>,
}

/// How a new document gets its title.
pub enum Title {
    Given(String),
    /// Its opening heading, or else this.
    HeadingOr(String),
}

impl Runtime {
    pub(crate) fn room(self: &Arc<Self>, channel: &Scoped<ChannelId>, tenure: Arc<Tenure>) -> Handle<Room> {
        let runtime = self.clone();
        self.rooms.open(channel, None, |residence| Room { runtime, residence, tenure })
    }

    async fn command(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        command: Command,
        receipt: Option<Receipt>,
    ) -> Result<Option<Event>, Problem> {
        match self.call(Call::Command(channel.clone(), command, receipt)).await? {
            Answer::Event(event) => Ok(event.map(|event| *event)),
            _ => Err(Problem::internal()),
        }
    }

    pub async fn post(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        post: Post,
        receipt: Option<Receipt>,
    ) -> Result<Message, Problem> {
        match self.command(channel, Command::Post(post), receipt).await? {
            Some(Event::Message { message }) => Ok(message),
            _ => Err(Problem::internal()),
        }
    }

    pub async fn create_document(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        by: (MemberId, Option<RunId>),
        title: Title,
        markdown: String,
        receipt: Option<Receipt>,
    ) -> Result<Document, Problem> {
        let imported = spawn_blocking(move || import(&markdown)).await.map_err(|_| Problem::internal())??;
        if !Replica::default().has_room_for(imported.update.len()) {
            let why = format!(
                "This would be over a document's limit of {} MiB. Split it into several.",
                DOCUMENT_BYTES >> 20
            );
            return Err(Code::TooLarge.because(why).in_field("markdown"));
        }
        let title = match title {
            Title::Given(title) => title,
            Title::HeadingOr(fallback) => imported.heading.unwrap_or(fallback),
        };
        document_of(
            self.command(
                channel,
                Command::CreateDocument { author: by.0, run: by.1, title, update: imported.update.into() },
                receipt,
            )
            .await?,
        )
    }

    pub async fn rename_document(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        document: DocumentId,
        title: String,
        receipt: Option<Receipt>,
    ) -> Result<Document, Problem> {
        document_of(self.command(channel, Command::RenameDocument { document, title }, receipt).await?)
    }

    /// `None` if the run is not in a state that the transition starts from.
    pub async fn change_run(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        run: RunId,
        transition: Transition,
        receipt: Option<Receipt>,
    ) -> Result<Option<Run>, Problem> {
        let changed = self.command(channel, Command::ChangeRun { run, transition }, receipt).await?;
        Ok(if let Some(Event::Run { run }) = changed { Some(run) } else { None })
    }

    /// Ends a run with its reply, both or neither.
    pub(crate) async fn reply(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        run: RunId,
        text: String,
    ) -> Result<(), Problem> {
        self.command(channel, Command::Reply { run, text }, None).await.map(drop)
    }

    pub(crate) async fn draft(self: &Arc<Self>, channel: &Scoped<ChannelId>, run: RunId, text: String) {
        let _ = self.call(Call::Draft(channel.clone(), run, text)).await;
    }
}

fn document_of(event: Option<Event>) -> Result<Document, Problem> {
    if let Some(Event::Document { document }) = event { Ok(document) } else { Err(Problem::internal()) }
}
