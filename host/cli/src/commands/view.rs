//! `rheon view`.

use super::print;
use crate::arguments::View;
use anyhow::Result;
use rheon_io::view::{Request, draw};
use rheon_runtime::BadInput;
use serde_json::json;
use std::path::Path;

pub fn view(arguments: &View) -> Result<()> {
    let beside_us = || Path::new(arguments.input.file_name().unwrap_or_default()).with_extension("view.png");
    let request = Request {
        input: arguments.input.clone(),
        output: arguments.out.clone().unwrap_or_else(beside_us),
        field: arguments.field.clone(),
        plane: arguments.plane,
        time: arguments.time,
        range: arguments.range,
        frames: arguments.frames,
        fps: arguments.fps,
    };
    let drawn = draw(&request).map_err(|error| match error.is_bad_input() {
        true => anyhow::Error::from(BadInput(error.to_string())),
        false => error.into(),
    })?;
    tracing::info!("wrote {}", request.output.display());
    if arguments.report.json {
        print(format_args!("{:#}", json!({ "picture": request.output.to_string_lossy(), "frames": drawn.frames })))
    } else {
        Ok(())
    }
}
