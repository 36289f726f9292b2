//! Imports run one way: down the table of layers in `ARCHITECTURE.md`, which these tests read.

use std::fs;
use std::path::{Path, PathBuf};

struct Layer {
    name: String,
    /// Modules below it that it must not import either.
    never_imports: Vec<String>,
}

/// From the top down.
fn layers() -> Vec<Layer> {
    let text = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../ARCHITECTURE.md")).unwrap();
    let table = text.lines().skip_while(|line| !line.starts_with("| Modules |")).skip(2);
    let names = |cell: &str| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    let mut layers = Vec::new();
    for line in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = line.split('|').collect();
        layers.extend(names(cells[1]).into_iter().map(|name| Layer { name, never_imports: names(cells[3]) }));
    }
    layers
}

/// The imports in a file of this module that go the wrong way, or that hide their way behind the crate's root.
fn wrong_imports(layers: &[Layer], module: &str, source: &str) -> Vec<String> {
    let place = layers.iter().position(|layer| layer.name == module);
    let place = place.unwrap_or_else(|| panic!("{module} is not in the table of layers"));
    let is_allowed = |name: &str| {
        layers[place..].iter().any(|layer| layer.name == name)
            && layers[place].never_imports.iter().all(|never| never != name)
    };
    // Unit tests may take their fixtures from anywhere.
    let code = source
        .lines()
        .take_while(|line| *line != "mod tests {")
        .filter(|line| !line.trim().starts_with("//"));
    let mut wrong = Vec::new();
    for line in code {
        // A macro's `$crate` paths are resolved where it is used.
        let paths = line.match_indices("crate::").filter(|&(at, _)| !line[..at].ends_with('$'));
        let mut names = paths
            .map(|(at, _)| line[at + 7..].split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap());
        if !names.all(is_allowed) || line.contains("super::super") {
            wrong.push(line.trim().to_owned());
        }
    }
    wrong
}

fn source_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { source_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).collect()
}

#[test]
fn every_module_imports_only_those_below_it() {
    let layers = layers();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut unseen: Vec<&str> = layers.iter().map(|layer| layer.name.as_str()).collect();
    for path in source_files(&root) {
        let is_named = |name: &&str| path.file_stem().unwrap() == *name;
        if ["lib", "tests", "testing"].iter().any(is_named) || path.parent().unwrap().ends_with("tests") {
            continue;
        }
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let module = relative.iter().next().unwrap().to_str().unwrap();
        let source = fs::read_to_string(&path).unwrap();
        // In a module's own file, `super` is the crate's root.
        let is_top = relative == Path::new(module) || relative == Path::new(module).join("mod");
        let source = if is_top { source.replace("super::", "crate::") } else { source };
        assert_eq!(wrong_imports(&layers, module, &source), [""; 0], "in {}", path.display());
        unseen.retain(|name| *name != module);
    }
    assert_eq!(unseen, [""; 0], "these are in the table, and not in the source");
}

#[test]
fn an_import_that_goes_up_or_through_the_root_is_found() {
    let layers = layers();
    let is_wrong = |module, line| !wrong_imports(&layers, module, line).is_empty();
    assert!(!is_wrong("train", "use crate::model::Model;"));
    assert!(is_wrong("model", "use crate::train::Learner;"));
    assert!(is_wrong("train", "use crate::options::Options;"));
    assert!(is_wrong("train", "let options = crate::Options::default();"));
    assert!(is_wrong("train", "use crate::{select, text};"));
}
