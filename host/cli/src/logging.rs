//! Messages on standard error, and spans as NVTX ranges for nsys.

use std::fmt;
use std::sync::OnceLock;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::{FmtSpan, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

static LEVEL: OnceLock<LevelFilter> = OnceLock::new();

/// That of the messages.
pub fn level() -> LevelFilter {
    LEVEL.get().copied().unwrap_or(LevelFilter::INFO)
}

pub fn start(level: LevelFilter) {
    LEVEL.get_or_init(|| level);
    let messages =
        tracing_subscriber::fmt::layer().with_ansi(false).with_writer(std::io::stderr).with_span_events(FmtSpan::CLOSE);
    let registry = tracing_subscriber::registry().with(messages.event_format(Plain).with_filter(level));
    #[cfg(feature = "cuda")]
    let registry = registry.with(nvtx_ranges::Ranges);
    registry.init();
}

/// Spans as nested ranges on named threads, which nsys shows as one stack for each thread.
#[cfg(feature = "cuda")]
mod nvtx_ranges {
    use nvtx::{LocalRange, Str};
    use std::cell::RefCell;
    use tracing::{Id, Subscriber};
    use tracing_subscriber::layer::{Context, Layer};
    use tracing_subscriber::registry::LookupSpan;

    pub struct Ranges;

    thread_local! {
        static OPEN: RefCell<Vec<LocalRange>> = {
            nvtx::name_current_thread(Str::from_str_lossy(std::thread::current().name().unwrap_or("rheon")));
            RefCell::default()
        };
    }

    impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Ranges {
        fn on_enter(&self, span: &Id, context: Context<'_, S>) {
            let name = context.metadata(span).map_or("", |span| span.name());
            OPEN.with_borrow_mut(|open| open.push(LocalRange::new(Str::from_str_lossy(name))));
        }

        fn on_exit(&self, _: &Id, _: Context<'_, S>) {
            OPEN.with_borrow_mut(Vec::pop);
        }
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
