//! `marquardt completions`.

use clap::CommandFactory;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  marquardt completions bash > ~/.local/share/bash-completion/completions/marquardt"
)]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut crate::arguments::Arguments::command(),
        "marquardt",
        &mut script,
    );
    crate::output::print(String::from_utf8(script)?)
}
