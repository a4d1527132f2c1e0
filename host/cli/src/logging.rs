//! Messages on standard error, and spans as NVTX ranges for nsys.

use std::fmt;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::{FmtSpan, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

pub fn start(level: LevelFilter) {
    let messages =
        tracing_subscriber::fmt::layer().with_ansi(false).with_writer(std::io::stderr).with_span_events(FmtSpan::CLOSE);
    let registry = tracing_subscriber::registry().with(messages.event_format(Plain).with_filter(level));
    #[cfg(feature = "cuda")]
    let registry = registry.with(ThreadNames).with(nvtx::tracing::NvtxLayer::default());
    registry.init();
}

/// Gives NVTX a thread's name when it first enters a span.
#[cfg(feature = "cuda")]
struct ThreadNames;

#[cfg(feature = "cuda")]
impl<S: Subscriber> tracing_subscriber::Layer<S> for ThreadNames {
    fn on_enter(&self, _: &tracing::Id, _: tracing_subscriber::layer::Context<'_, S>) {
        thread_local! {
            static NAMED: () = nvtx::name_current_thread(nvtx::Str::from_str_lossy(std::thread::current().name().unwrap_or("rheon")));
        }
        NAMED.with(|()| ());
    }
}

/// A bare line for the user, and the span's name before what is only for debugging.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Plain {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        match *event.metadata().level() {
            Level::ERROR => write!(writer, "error: ")?,
            Level::WARN => write!(writer, "warning: ")?,
            Level::INFO => {}
            _ => write!(writer, "[{}] ", context.parent_span().map_or("rheon", |span| span.name()))?,
        }
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
