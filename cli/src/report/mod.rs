//! What `ogive conform` and `ogive bench` share in reporting: the progress bar, the page and the files.

pub mod files;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Distinct to colour-blind readers too.
pub const COLOURS: [&str; 6] = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7"];

/// A bar for the work on one device. It shows only on a terminal.
pub fn progress(label: &str, steps: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    Ok(ProgressBar::new(steps as u64).with_style(style).with_prefix(label.to_owned()))
}

/// A page that needs no other file.
pub fn page(subject: &str, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Ogive " (subject) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { "Ogive " (env!("CARGO_PKG_VERSION")) " " (subject) }
                (content)
            }
        }
    }
}
