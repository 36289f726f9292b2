//! Shows a running fit on the terminal, and lets Ctrl-C stop it.

use indicatif::{ProgressBar, ProgressStyle};
use marquardt::{Cancel, Progress};

use crate::render::figure;

/// A bar on standard error. It draws only on a terminal, and clears itself when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3}  {msg}");
        Self(ProgressBar::no_length().with_style(style.expect("the template is valid")))
    }

    pub fn show(&self, progress: &Progress) {
        if self.0.is_hidden() {
            return;
        }
        let state = &progress.state;
        let validation = state.validation_loss.map(|loss| format!(", validation {}", figure(loss)));
        self.0.update(|bar| {
            bar.set_len(1000);
            bar.set_pos((1000.0 * progress.done) as u64);
        });
        self.0.set_message(format!(
            "iteration {}, loss {}{}",
            state.iteration,
            figure(state.loss),
            validation.unwrap_or_default()
        ));
    }
}

/// A flag that the first Ctrl-C sets. A second one ends the program at once.
pub fn cancel_on_interrupt() -> anyhow::Result<Cancel> {
    let cancel = Cancel::default();
    let flag = cancel.clone();
    ctrlc::set_handler(move || {
        if flag.is_cancelled() {
            std::process::exit(crate::INTERRUPTED.into());
        }
        flag.cancel();
    })?;
    Ok(cancel)
}
