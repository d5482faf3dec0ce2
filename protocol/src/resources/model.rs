//! The model that a workspace's agents use.

use super::{ADMIN, Done, MEMBER, records};
use crate::{access::words, catalogue::operations};

words! {
    /// `compatible` is any server that speaks OpenAI's chat completions, such as Ollama or vLLM.
    Provider in "model_provider" { Anthropic, Openai, Compatible }
}

records! {
    Model {
        provider: Provider,
        model: String,
        /// Null for the provider's own.
        base_url: Option<String>,
        /// The key itself is never returned.
        has_key: bool,
    }

    ModelSetting {
        /// Null until one is set.
        model: Option<Model>,
    }
}

operations! {
    {
        /// Show which model the workspace's agents use
        "model.get", Get "/v1/model", MEMBER;
        GetModel {} -> ModelSetting
    }
    {
        /// Set the model that the workspace's agents use
        "model.set", Put "/v1/model", ADMIN, arguments: &["provider", "model"];
        SetModel {
            provider: Provider,
            /// The provider's name for the model.
            #[schemars(length(min = 1, max = 200))]
            model: String,
            /// The API's address, such as `http://localhost:11434/v1`. Needed for `compatible`.
            #[schemars(length(min = 1, max = 2000))]
            base_url: Option<String>,
            /// Leave it out to keep the stored key, which holds only while the provider and address stay the same.
            #[schemars(length(min = 1, max = 4000))]
            api_key: Option<String>,
        } -> ModelSetting
    }
    {
        /// Send the model one short request, to check the key and the address
        "model.test", Post "/v1/model/test", ADMIN;
        TestModel {} -> Done
    }
    {
        /// Forget the model and its key
        "model.remove", Delete "/v1/model", ADMIN;
        RemoveModel {} -> Done
    }
}
