//! The `marquardt` command.

fn main() -> std::process::ExitCode {
    marquardt_cli::run(std::env::args_os()).into()
}
