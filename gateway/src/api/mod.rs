//! Carrying out the catalogue's operations, for HTTP requests and for agents' tools alike.
//!
//! Every call takes the same steps before its handler: its input is checked, what it names is looked
//! up in the caller's workspace, the one access check decides (G4), and a retry is answered from its receipt (G6).

mod agent;
mod block;
mod call;
mod channel;
mod document;
mod invitation;
mod member;
mod model;
mod run;
mod session;
mod token;

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

pub use call::{Call, Caller, CookieChange};
use futures_util::future::LocalBoxFuture;
use plenum_persistence::{
    receipt::{Earlier, Receipt},
    secret,
};
use plenum_protocol::{
    Code, Problem,
    catalogue::{self, Field, Method, Operation, Spec},
    ids::{RunId, Scoped},
};
use plenum_runtime::agent::Toolbox;
use serde_json::{Map, Value};

use crate::Gateway;

type Result<T> = std::result::Result<T, Problem>;
type Input = Map<String, Value>;
type Handler =
    Box<dyn for<'a> Fn(&'a mut Call, &'a [Field], Input) -> LocalBoxFuture<'a, Result<Vec<u8>>> + Send + Sync>;

pub struct Api(HashMap<&'static str, (OnceLock<Vec<Field>>, Handler)>);

impl Api {
    pub fn new() -> Self {
        let mut api = Self(HashMap::new());
        let resources = [
            agent::register,
            block::register,
            channel::register,
            document::register,
            invitation::register,
            member::register,
            model::register,
            run::register,
            session::register,
            token::register,
        ];
        resources.into_iter().for_each(|register| register(&mut api));
        api
    }

    fn on<O: Operation>(
        &mut self,
        handler: impl AsyncFn(&Call, O) -> Result<O::Output> + Copy + Send + Sync + 'static,
    ) -> &mut Self {
        let erased: Handler = Box::new(move |call, fields, input| {
            Box::pin(async move {
                let subject = O::SPEC
                    .path_fields()
                    .next()
                    .and_then(|field| Some((field, input.get(field)?.as_str()?.to_owned())));
                let input: O = catalogue::parse(fields, input)?;
                call.authorise(O::SPEC.need, subject).await?;
                if let Some(result) = call.begin(&O::SPEC, &input).await? {
                    return Ok(result);
                }
                match handler(call, input).await {
                    Ok(output) => Ok(serde_json::to_vec(&output)?),
                    // An earlier attempt may have committed meanwhile, and be the very reason for this failure.
                    Err(problem) if problem.code != Code::Unavailable => call.earlier_result().await?.ok_or(problem),
                    Err(problem) => Err(problem),
                }
            })
        });
        self.0.insert(O::SPEC.name, (OnceLock::new(), erased));
        self
    }

    pub fn fields(&self, spec: &Spec) -> &[Field] {
        self.0.get(spec.name).map_or(&[], |(fields, _)| fields.get_or_init(|| catalogue::fields(spec)))
    }

    /// Returns the operation's output as JSON.
    pub async fn perform(&self, call: &mut Call, spec: &Spec, input: Input) -> Result<Vec<u8>> {
        let (_, handler) = self.0.get(spec.name).ok_or_else(|| Problem::not_found("operation"))?;
        handler(call, self.fields(spec), input).await
    }
}

impl Call {
    /// Prepares a write's receipt, and returns its result if it has been done before.
    async fn begin(&mut self, spec: &Spec, input: &impl Operation) -> Result<Option<Vec<u8>>> {
        if let (Some(principal), Some(key), false) =
            (&self.caller.principal, self.caller.key.take(), spec.method == Method::Get)
        {
            let fingerprint = secret::hash(serde_json::to_vec(&(spec.name, input))?);
            self.receipt = Some(Receipt {
                member: principal.workspace.scope(principal.member),
                key,
                run: principal.run(),
                fingerprint,
            });
        }
        self.earlier_result().await
    }

    async fn earlier_result(&self) -> Result<Option<Vec<u8>>> {
        let Some(receipt) = &self.receipt else { return Ok(None) };
        match self.connect().await?.earlier(receipt).await? {
            None => Ok(None),
            Some(Earlier::Done(result)) => Ok(Some(result)),
            Some(Earlier::Other) => {
                Err(Code::Conflict.because("This Idempotency-Key was used for a different request. Use a new one."))
            }
        }
    }
}

impl Toolbox for Gateway {
    fn call(
        self: Arc<Self>,
        run: Scoped<RunId>,
        spec: &'static Spec,
        input: Input,
        key: String,
    ) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        Box::pin(async move {
            let principal = self.database.connect().await?.authenticate_run(&run).await?;
            let principal = principal.ok_or_else(|| {
                Code::Unauthenticated.because("The agent, or the person who asked, has been removed.")
            })?;
            let caller = Caller { principal: Some(principal), key: Some(key), ..Caller::default() };
            self.api.perform(&mut Call::new(self.clone(), caller), spec, input).await
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_operation_has_a_handler() {
        let api = super::Api::new();
        let missing: Vec<_> =
            plenum_protocol::catalogue::all().map(|spec| spec.name).filter(|name| !api.0.contains_key(name)).collect();
        assert_eq!(missing, [""; 0]);
    }
}
