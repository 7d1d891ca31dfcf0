//! A progress bar as text for Python's `sys.stderr`, which in a notebook is not the process's own.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, mem, time::Duration};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, TermLike};
use pyo3::prelude::*;

use crate::error::refused;

const DRAWS_PER_SECOND: u8 = 4;

/// Its methods give the text to write.
#[pyclass(frozen, module = "ogive._native")]
pub struct Bar(ProgressBar, Line);

#[pymethods]
impl Bar {
    #[new]
    fn new(responses: u64, seconds: f64, width: u16) -> PyResult<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} responses, {msg} passes {elapsed}");
        let line = Line { width, text: Arc::default() };
        let target = ProgressDrawTarget::term_like_with_hz(Box::new(line.clone()), DRAWS_PER_SECOND);
        let bar = ProgressBar::with_draw_target(Some(responses), target).with_style(style.map_err(refused)?);
        Ok(Self(bar.with_elapsed(Duration::try_from_secs_f64(seconds).map_err(refused)?), line))
    }

    fn show(&self, finished: u64, passes: u64) -> String {
        self.0.clone().with_position(finished).set_message(passes.to_string());
        mem::take(&mut self.1.text())
    }

    fn clear(&self) -> String {
        self.0.finish_and_clear();
        mem::take(&mut self.1.text())
    }
}

/// A terminal of one line that knows only the carriage return, as notebooks do.
#[derive(Clone, Debug)]
struct Line {
    width: u16,
    text: Arc<Mutex<String>>,
}

impl Line {
    fn text(&self) -> MutexGuard<'_, String> {
        self.text.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl TermLike for Line {
    fn width(&self) -> u16 {
        self.width
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.text().push_str(text);
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.write_str(&format!("\r{:1$}\r", "", usize::from(self.width)))
    }

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }
}
