//! A temporary folder to run the program in.

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// Runs `markova` with arguments that are separated by spaces.
    pub fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_markova"));
        command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap()
    }

    /// The standard output and standard error of a run that succeeds.
    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> (String, String) {
        self.ends_with(0, arguments)
    }

    /// The object that a run prints with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeeds(&format!("{arguments} --json")).0).unwrap()
    }

    /// Checks that a run fails with status 1 and a message that holds each of some phrases.
    #[track_caller]
    pub fn fails(&self, arguments: &str, phrases: &[&str]) {
        let (_, message) = self.ends_with(1, arguments);
        assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
    }

    #[track_caller]
    fn ends_with(&self, expected: i32, arguments: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.run(arguments);
        let stderr = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(expected), "markova {arguments}: {stderr}");
        (String::from_utf8(stdout).unwrap(), stderr)
    }
}
