//! The server's log, and its traces.

use std::io;

use anyhow::{Context, Result};
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use tracing::Level;
use tracing_subscriber::{
    filter::{Targets, filter_fn},
    fmt,
    prelude::*,
};

use crate::settings::Settings;

/// Sends the last spans when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

pub fn start(settings: &Settings) -> Result<Telemetry> {
    let log = fmt::layer().with_writer(io::stderr);
    let log =
        if settings.json_log { log.json().flatten_event(true).with_span_list(false).boxed() } else { log.boxed() };
    let log = log.with_filter(
        Targets::new().with_target("plenum", settings.log).with_default(settings.log.min(Level::ERROR.into())),
    );

    let provider =
        settings.exports_traces.then(provider).transpose().context("OTEL_EXPORTER_OTLP_ENDPOINT is not valid")?;
    let own_spans = filter_fn(|it| it.is_span() && it.target().starts_with("plenum")).with_max_level_hint(Level::DEBUG);
    let traces = provider
        .as_ref()
        .map(|it| tracing_opentelemetry::layer().with_tracer(it.tracer("plenum")).with_filter(own_spans));
    tracing_subscriber::registry().with(log).with(traces).init();
    Ok(Telemetry(provider))
}

/// The exporter and the provider read the rest of OpenTelemetry's own settings, such as headers and sampling.
fn provider() -> Result<SdkTracerProvider> {
    let mut resource = Resource::builder();
    if std::env::var_os("OTEL_SERVICE_NAME").is_none() {
        resource = resource.with_service_name("plenum");
    }
    let exporter = SpanExporter::builder().with_http().build()?;
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build())
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        let _ = self.0.take().map(|provider| provider.shutdown());
    }
}
