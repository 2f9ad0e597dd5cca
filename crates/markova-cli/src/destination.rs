//! The check, made before any long work, that its results can be kept.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Refuses an output that cannot be written, is one of the inputs, or is another of the outputs.
/// An output is `None` when its option was not given.
pub fn check(outputs: &[Option<&Path>], inputs: &[impl AsRef<Path>]) -> Result<()> {
    let outputs: Vec<&Path> = outputs.iter().flatten().copied().collect();
    for (at, output) in outputs.iter().enumerate() {
        let name = output.display();
        let is_input = inputs.iter().any(|input| same(output, input.as_ref()));
        ensure!(!is_input, "{name}: it is an input and would be overwritten; give another name");
        let is_taken = outputs[..at].iter().any(|other| same(output, other));
        ensure!(!is_taken, "{name}: two outputs would be written to it; give each its own name");
        markova::io::check_writable(output)?;
    }
    Ok(())
}

/// Whether two paths lead to one ordinary file, which need not exist yet.
fn same(output: &Path, other: &Path) -> bool {
    if output.exists() {
        output.is_file()
            && other.is_file()
            && same_file::is_same_file(output, other).is_ok_and(|is| is)
    } else {
        resolved(output).is_some_and(|output| resolved(other) == Some(output))
    }
}

fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_is_refused_under_any_of_its_names() {
        let folder = tempfile::tempdir().unwrap();
        let [input, link, new] = ["data.csv", "link", "new"].map(|name| folder.path().join(name));
        std::fs::write(&input, "1\n").unwrap();
        std::fs::hard_link(&input, &link).unwrap();
        let refusal =
            |outputs: &[Option<&Path>]| check(outputs, &[&input]).unwrap_err().to_string();
        assert!(refusal(&[Some(&link)]).contains("is an input"));
        assert!(refusal(&[Some(&new), Some(&folder.path().join("./new"))]).contains("two outputs"));
        assert!(refusal(&[Some(&new.join("model"))]).contains("folder does not exist"));
        check(&[None, Some(&new)], &[&input]).unwrap();
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
