//! Carrying a trace from one node, or one moment, to another, as a W3C `traceparent`.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

const HEADER: &str = "traceparent";

/// `None` unless traces are being exported.
pub fn current() -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut headers);
    headers.remove(HEADER)
}

/// Makes `span`, which has not been entered yet, part of the trace that `parent` names.
pub fn resume(span: Span, parent: Option<&str>) -> Span {
    if let Some(parent) = parent.filter(|_| !span.is_disabled()) {
        let _ = span.set_parent(
            TraceContextPropagator::new().extract(&HashMap::from([(HEADER.to_owned(), parent.to_owned())])),
        );
    }
    span
}
