//! What can be done in a room, each as one transaction.

use std::sync::Arc;

use bytes::Bytes;
use plenum_cluster::trace;
use plenum_persistence::{
    Connection, Database, Error, channel::StoredEvent, log::LogRow, message::NewMessage, receipt::Receipt,
    run::Transition,
};
use plenum_protocol::{
    access::Kind,
    event::Event,
    ids::{ChannelId, DocumentId, DocumentKey, Incarnation, MemberId, RunId, Scoped},
    mention::mentioned,
    resources::{
        member::Member,
        message::{Message, MessageKind},
        run::Run,
    },
};

use serde::{Deserialize, Serialize};

use super::Post;
use crate::document::framed;

const NO_MODEL: &str = "I can't answer yet, because this workspace has no model. An admin can set one in \
    [Settings → Model](/settings/model), or with `plenum model set`. Then mention me again.";

#[derive(Clone, Serialize, Deserialize)]
pub enum Command {
    Post(Post),
    CreateDocument { author: MemberId, run: Option<RunId>, title: String, update: Bytes },
    RenameDocument { document: DocumentId, title: String },
    ChangeRun { run: RunId, transition: Transition },
    Reply { run: RunId, text: String },
}

impl Command {
    /// Whether doing it twice comes to the same as doing it once.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Post(_) | Self::CreateDocument { .. })
    }

    /// What it counts for in a mailbox.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Post(Post { text, .. }) | Self::Reply { text, .. } => text.len(),
            Self::CreateDocument { update, .. } => update.len(),
            Self::RenameDocument { .. } | Self::ChangeRun { .. } => 0,
        }
    }
}

#[derive(Default)]
pub struct Performed {
    /// What the caller asked for. `None` if nothing was changed.
    pub result: Option<Event>,
    pub events: Vec<StoredEvent>,
    /// The agents that have a run to begin or to give up.
    pub wakes: Vec<MemberId>,
}

pub async fn perform(
    database: &Database,
    node: Incarnation,
    channel: &Scoped<ChannelId>,
    command: Command,
    receipt: Option<&Receipt>,
) -> Result<Performed, Error> {
    let transaction = database.begin_as(node).await?;
    let mut change = Change { transaction, channel, performed: Performed::default() };
    let result = match command {
        Command::Post(post) => Some(Event::Message { message: change.post(&post, receipt).await? }),
        Command::CreateDocument { author, run, title, update } => {
            Some(change.create_document(node, (author, run), &title, &update).await?)
        }
        Command::RenameDocument { document, title } => {
            let document = change.transaction.rename_document(&channel.workspace.scope(document), title.trim()).await?;
            Some(change.record(Event::Document { document }).await?)
        }
        Command::ChangeRun { run, transition } => change.change_run(run, &transition).await?,
        Command::Reply { run, text } => change.reply(run, &text).await?,
    };
    let Change { transaction, performed, .. } = change;
    match &result {
        Some(Event::Message { message }) => transaction.commit_with(receipt, message).await.map(drop)?,
        Some(Event::Document { document }) => transaction.commit_with(receipt, document).await.map(drop)?,
        Some(Event::Run { run }) => transaction.commit_with(receipt, run).await.map(drop)?,
        _ => {}
    }
    Ok(Performed { result, ..performed })
}

struct Change<'a> {
    transaction: Connection,
    channel: &'a Scoped<ChannelId>,
    performed: Performed,
}

impl Change<'_> {
    async fn record(&mut self, event: Event) -> Result<Event, Error> {
        let position = self.transaction.next_position(self.channel).await?;
        self.performed.events.push(self.transaction.insert_event(self.channel, position, &event).await?);
        Ok(event)
    }

    async fn say(&mut self, message: NewMessage<'_>) -> Result<Message, Error> {
        let position = self.transaction.next_position(self.channel).await?;
        let message = self.transaction.insert_message(self.channel, position, message).await?;
        let event = Event::Message { message: message.clone() };
        self.performed.events.push(self.transaction.insert_event(self.channel, position, &event).await?);
        Ok(message)
    }

    /// In the order that they are named.
    async fn named_in(&mut self, text: &str) -> Result<Vec<Member>, Error> {
        let candidates = self.transaction.members_named_in(&self.channel.workspace, text).await?;
        let handles: Vec<&str> = candidates.iter().map(|member| member.handle.as_str()).collect();
        let member = |handle| candidates.iter().find(|member| member.handle == handle).cloned();
        Ok(mentioned(text, &handles).into_iter().filter_map(member).collect())
    }

    /// Each agent that it mentions gets a run, or else says why not.
    async fn post(
        &mut self,
        Post { author, text, document }: &Post,
        receipt: Option<&Receipt>,
    ) -> Result<Message, Error> {
        let named = self.named_in(text).await?;
        let mentions: Vec<MemberId> = named.iter().map(|member| member.id).collect();
        let operation_id = receipt.map(|receipt| receipt.key.as_str());
        let message = self
            .say(NewMessage { mentions: &mentions, document: *document, operation_id, ..plain(*author, text) })
            .await?;
        for agent in named.iter().filter(|member| member.kind == Kind::Agent) {
            if self.transaction.model(&self.channel.workspace).await?.is_none() {
                self.say(NewMessage { kind: MessageKind::Notice, ..plain(agent.id, NO_MODEL) }).await?;
                continue;
            }
            let run =
                self.transaction.queue_run(&self.channel.workspace.scope(agent.id), &message, trace::current()).await?;
            self.record(Event::Run { run }).await?;
            self.performed.wakes.push(agent.id);
        }
        Ok(message)
    }

    async fn create_document(
        &mut self,
        node: Incarnation,
        (author, run): (MemberId, Option<RunId>),
        title: &str,
        update: &[u8],
    ) -> Result<Event, Error> {
        let document = self.transaction.insert_document(self.channel, title.trim(), author).await?;
        let key = Arc::new(DocumentKey::of(&self.channel.workspace, document.id));
        let row = LogRow {
            document: key,
            sequence: 1,
            author: author.to_string().into(),
            run,
            relayed: false,
            updates: framed([update]),
        };
        self.transaction.append(node, &[row], false).await?;
        self.record(Event::Document { document }).await
    }

    async fn change_run(&mut self, run: RunId, transition: &Transition) -> Result<Option<Event>, Error> {
        let Some(run) = self.transaction.change_run(&self.channel.workspace.scope(run), transition).await? else {
            return Ok(None);
        };
        if matches!(transition, Transition::Stop | Transition::Retry) {
            self.performed.wakes.push(run.agent);
        }
        self.record(Event::Run { run }).await.map(Some)
    }

    /// An agent's mention of another wakes nobody, so two can never keep each other going.
    async fn reply(&mut self, run: RunId, text: &str) -> Result<Option<Event>, Error> {
        let ended = self.transaction.change_run(&self.channel.workspace.scope(run), &Transition::Succeed).await?;
        let Some(run @ Run { id, agent, document, .. }) = ended else { return Ok(None) };
        let mentions: Vec<MemberId> = self.named_in(text).await?.iter().map(|member| member.id).collect();
        self.say(NewMessage { mentions: &mentions, document, run: Some(id), ..plain(agent, text) }).await?;
        self.record(Event::Run { run }).await.map(Some)
    }
}

fn plain(author: MemberId, text: &str) -> NewMessage<'_> {
    NewMessage { kind: MessageKind::Text, author, text, mentions: &[], document: None, run: None, operation_id: None }
}
