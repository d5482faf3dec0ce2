//! Redis, which only carries messages between nodes. Plenum stores nothing in it (G3).

use std::time::Duration;

use futures_util::StreamExt;
use redis::{
    AsyncConnectionConfig, Client, IntoConnectionInfo, Msg, RedisError, TlsCertificates,
    aio::{MultiplexedConnection, PubSubStream},
    io::tcp::TcpSettings,
};
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BusError(String);

impl From<RedisError> for BusError {
    fn from(error: RedisError) -> Self {
        Self(error.to_string())
    }
}

#[derive(Clone)]
pub struct Bus(Client);

pub struct Publisher {
    /// Redis sends no replies on this one, since each would wake this process for nothing.
    telling: MultiplexedConnection,
    asking: MultiplexedConnection,
}

pub struct Subscription(PubSubStream);

pub struct Received(Msg);

impl Bus {
    /// `authority` is the PEM of who signed a `rediss://` server's certificate, if the system does not know them.
    pub fn new(url: &str, authority: Option<Vec<u8>>) -> Result<Self, BusError> {
        let address = url.into_connection_info()?.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Ok(Self(match authority {
            Some(_) => Client::build_with_tls(address, TlsCertificates { client_tls: None, root_cert: authority })?,
            None => Client::open(address)?,
        }))
    }

    /// Neither half connects again by itself.
    pub async fn connect(&self, channels: &[&str]) -> Result<(Publisher, Subscription), BusError> {
        let connecting = async {
            let mut subscriber = self.0.get_async_pubsub().await?;
            for channel in channels {
                subscriber.subscribe(channel).await?;
            }
            let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(Some(PATIENCE));
            let connect = || self.0.get_multiplexed_async_connection_with_config(&config);
            let (mut telling, mut asking) = (connect().await?, connect().await?);
            // A server that wants a password, and is given none, says so only when it is first used.
            redis::cmd("PING").exec_async(&mut asking).await?;
            redis::cmd("CLIENT").arg("REPLY").arg("OFF").set_no_response(true).exec_async(&mut telling).await?;
            Ok((Publisher { telling, asking }, Subscription(subscriber.into_on_message())))
        };
        timeout(PATIENCE, connecting).await.map_err(|_| BusError("it did not answer".into()))?
    }
}

impl Publisher {
    /// Does not wait for Redis, and cannot tell whether the message arrived.
    pub async fn publish(&mut self, channel: &str, message: &[u8]) -> Result<(), BusError> {
        Ok(redis::cmd("PUBLISH").arg(channel).arg(message).set_no_response(true).exec_async(&mut self.telling).await?)
    }

    /// Publishes an empty message, and returns whether anyone was subscribed.
    pub async fn is_heard(&mut self, channel: &str) -> Result<bool, BusError> {
        Ok(redis::cmd("PUBLISH").arg(channel).arg("").query_async::<u32>(&mut self.asking).await? > 0)
    }
}

impl Subscription {
    /// `None` once the connection is lost.
    pub async fn next(&mut self) -> Option<Received> {
        self.0.next().await.map(Received)
    }
}

impl Received {
    pub fn bytes(&self) -> &[u8] {
        self.0.get_payload_bytes()
    }
}
