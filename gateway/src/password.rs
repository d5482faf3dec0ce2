//! Passwords: Argon2id, off the serving threads, and with a limit on guesses.

use std::{net::IpAddr, time::Duration};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use plenum_persistence::Database;
use plenum_protocol::{Code, Problem, ids::AccountId};
use tokio::{sync::Semaphore, task::spawn_blocking, time::timeout};

/// Wrong guesses in ten minutes: at one account from one address, at one account, and from one address.
const GUESSES: [i32; 3] = [10, 100, 300];

/// Each hash takes 19 MiB and a core, so only this many run at once.
pub struct Passwords(Semaphore);

impl Passwords {
    pub fn new() -> Self {
        Self(Semaphore::new(2))
    }

    async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(Argon2<'static>) -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = timeout(Duration::from_secs(5), self.0.acquire()).await;
        let _turn = turn.map_err(|_| Problem::unavailable("Many people are signing in."))?;
        spawn_blocking(|| work(Argon2::default())).await.map_err(|_| Problem::internal())
    }

    pub async fn hash(&self, password: String) -> Result<String, Problem> {
        let hashed =
            self.compute(move |argon2| argon2.hash_password(password.as_bytes()).map(|hash| hash.to_string())).await?;
        hashed.map_err(|_| Problem::internal())
    }

    /// The account with this email and password. Takes as long whether or not the email has one.
    pub async fn check(
        &self,
        database: &Database,
        email: &str,
        password: String,
        from: Option<IpAddr>,
    ) -> Result<Option<AccountId>, Problem> {
        // One IPv6 customer has a whole /64.
        let address = from.map(|address| match address.to_canonical() {
            IpAddr::V6(v6) => format!("{:x}", v6.to_bits() >> 64),
            v4 => v4.to_string(),
        });
        let address = address.unwrap_or_default();
        let keys = [format!("{email} from {address}"), format!("{email} from anywhere"), format!("from {address}")];
        let mut connection = database.connect().await?;
        if let Some(seconds) = connection.count_password_attempt(&keys, &GUESSES).await?.map(i32::unsigned_abs) {
            // A refused try was no guess. If it counted, one address could lock an account for everyone.
            connection.forgive_password_attempt(&keys).await?;
            let why = format!("Too many wrong passwords. Try again in {} minutes.", seconds.div_ceil(60).max(2));
            return Err(Code::RateLimited.because(why).retry_after(seconds.max(1)));
        }
        let account = connection.account(email).await?;
        drop(connection);

        let known = account.as_ref().and_then(|account| PasswordHash::new(account.password_hash.as_ref()?).ok());
        let matches = move |argon2: Argon2<'_>| match known {
            Some(hash) => argon2.verify_password(password.as_bytes(), &hash).is_ok(),
            None => std::hint::black_box(argon2.hash_password(password.as_bytes())).is_ok_and(|_| false),
        };
        if !self.compute(matches).await? {
            return Ok(None);
        }
        database.connect().await?.forgive_password_attempt(&keys).await?;
        Ok(account.map(|account| account.id))
    }
}
