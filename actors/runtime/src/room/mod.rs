//! The room actor. It puts all that happens in one channel in order: each command is one transaction
//! that makes the change, its events and the runs that it causes, and followers hear of it after the commit.

mod command;
mod follow;

use std::sync::Arc;

use actix::{Actor, ActorFutureExt, AsyncContext, Context, Handler, WrapFuture};
pub use follow::Follower;
use plenum_cluster::{Handle, Letter, Residence, Resident};
use plenum_objects::document::import;
use plenum_persistence::{channel::StoredEvent, receipt::Receipt, run::Transition};
use plenum_protocol::{
    Code, Problem,
    event::Event,
    ids::{ChannelId, DocumentId, MemberId, RunId, Scoped},
    limits::DOCUMENT_BYTES,
    resources::{document::Document, message::Message, run::Run},
};
use tokio::{sync::broadcast, task::spawn_blocking};

use self::command::Command;
use crate::{Reply, Runtime, ask, retire_when_idle};

/// A follower that falls further behind than this reads from Postgres instead (G9).
const RECENT_EVENTS: usize = 64;

pub(crate) enum Mail {
    Command(Command, Option<Receipt>, Reply<Option<Event>>),
    Follow(Reply<broadcast::Receiver<Arc<Notice>>>),
    Draft(RunId, String),
}

/// What followers are sent.
#[derive(Debug)]
pub(crate) enum Notice {
    Stored(StoredEvent),
    /// An event that is not stored, as JSON.
    Passing(String),
    /// A commit's outcome is unknown, so only Postgres can say what is new.
    Uncertain,
}

pub(crate) struct Room {
    runtime: Arc<Runtime>,
    residence: Residence<Self>,
    followers: broadcast::Sender<Arc<Notice>>,
}

impl Resident for Room {
    type Key = Scoped<ChannelId>;
    type Mail = Mail;
}

impl Actor for Room {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        retire_when_idle(context, |room| &room.residence);
    }
}

impl Handler<Letter<Self>> for Room {
    type Result = ();

    fn handle(&mut self, Letter { mail, postage }: Letter<Self>, context: &mut Context<Self>) {
        match mail {
            Mail::Follow(reply) => drop(reply.send(Ok(self.followers.subscribe()))),
            Mail::Draft(run, text) => {
                if let Ok(event) = serde_json::to_string(&Event::Draft { run, text }) {
                    self.announce(Notice::Passing(event));
                }
            }
            Mail::Command(_, _, reply) if reply.is_closed() => {}
            Mail::Command(command, receipt, reply) => {
                let (runtime, channel) = (self.runtime.clone(), self.residence.key().clone());
                let performing = async move { command::perform(&runtime, &channel, command, receipt.as_ref()).await };
                context.wait(performing.into_actor(self).map(move |outcome, room, _| {
                    let _ = reply.send(room.conclude(outcome));
                    drop(postage);
                }));
            }
        }
    }
}

impl Room {
    fn announce(&self, notice: Notice) {
        let _ = self.followers.send(Arc::new(notice));
    }

    fn conclude(&self, outcome: Result<command::Performed, Problem>) -> Result<Option<Event>, Problem> {
        let performed = outcome.inspect_err(|problem| {
            if problem.code == Code::Unavailable {
                self.announce(Notice::Uncertain);
            }
        })?;
        performed.events.into_iter().for_each(|event| self.announce(Notice::Stored(event)));
        let channel = self.residence.key();
        for agent in performed.wakes {
            self.runtime.wake_agent(&channel.workspace.scope(agent), channel.id);
        }
        Ok(performed.result)
    }
}

/// A new message.
#[derive(Clone, Debug)]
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
    fn room(self: &Arc<Self>, channel: &Scoped<ChannelId>) -> Handle<Room> {
        self.rooms.open(channel, |residence| Room {
            runtime: self.clone(),
            residence,
            followers: broadcast::Sender::new(RECENT_EVENTS),
        })
    }

    async fn command(
        self: &Arc<Self>,
        channel: &Scoped<ChannelId>,
        command: Command,
        receipt: Option<Receipt>,
    ) -> Result<Option<Event>, Problem> {
        ask(self.room(channel), command.bytes(), |reply| Mail::Command(command, receipt, reply)).await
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
        if !plenum_objects::yjs::Replica::default().has_room_for(imported.update.len()) {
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
                Command::CreateDocument { author: by.0, run: by.1, title, update: imported.update },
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
        let bytes = text.len();
        let _ = self.room(channel).send(Mail::Draft(run, text), bytes).await;
    }
}

fn document_of(event: Option<Event>) -> Result<Document, Problem> {
    if let Some(Event::Document { document }) = event { Ok(document) } else { Err(Problem::internal()) }
}
