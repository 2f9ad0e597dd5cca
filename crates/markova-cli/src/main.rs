//! The program `markova`.

fn main() -> std::process::ExitCode {
    markova_cli::main(std::env::args_os()).into()
}
