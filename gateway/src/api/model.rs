//! The workspace's model.

use plenum_persistence::model::{Key, StoredModel};
use plenum_protocol::{
    Code,
    access::Role,
    resources::{Done, model::*},
};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(get).on(set).on(test).on(remove);
}

async fn get(call: &Call, _: GetModel) -> Result<ModelSetting> {
    Ok(ModelSetting { model: call.connect().await?.model(call.workspace()?).await?.map(|stored| stored.public()) })
}

async fn set(call: &Call, SetModel { provider, model, base_url, api_key }: SetModel) -> Result<ModelSetting> {
    let (workspace, set_by_owner) = (call.workspace()?, call.principal()?.grant.role == Role::Owner);
    let base_url = base_url.map(|url| url.trim().to_owned());
    match &base_url {
        Some(url) => call.gateway.runtime.check_model_address(url, set_by_owner)?,
        None if provider == Provider::Compatible => {
            return Err(Code::Invalid.because("`base_url` is needed for a compatible server.").in_field("base_url"));
        }
        None => {}
    }
    call.write(async |transaction| {
        // A stored key never goes to a new address, or an admin could read it by naming a server of their own.
        let same =
            transaction.model(workspace).await?.filter(|old| old.provider == provider && old.base_url == base_url);
        let key = match (api_key, same.map(|old| old.key)) {
            (Some(key), _) => Key::Known(key.trim().into()),
            (None, Some(kept @ Key::Known(_))) => kept,
            (None, _) if provider == Provider::Compatible => Key::None,
            (None, _) => {
                return Err(Code::Invalid
                    .because("`api_key` is needed for this provider and address.")
                    .in_field("api_key"));
            }
        };
        let stored = StoredModel { provider, model: model.trim().into(), base_url, key, set_by_owner };
        transaction.set_model(workspace, &stored).await?;
        Ok(ModelSetting { model: Some(stored.public()) })
    })
    .await
}

async fn test(call: &Call, _: TestModel) -> Result<Done> {
    call.gateway.runtime.test_model(call.workspace()?).await.map(|()| Done {})
}

async fn remove(call: &Call, _: RemoveModel) -> Result<Done> {
    call.write(async |transaction| Ok(transaction.remove_model(call.workspace()?).await.map(|()| Done {})?)).await
}
