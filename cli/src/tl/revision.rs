//! Reads a schema as it was at a git revision, through the `git` command.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tine_tl_schema::Inputs;

/// A revision, with the paths that were named as `REVISION:PATH`.
pub struct Old<'a> {
    revision: &'a str,
    paths: Vec<&'a Path>,
}

pub fn group<'a>(arguments: &[&'a str]) -> Vec<Old<'a>> {
    let mut paths: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for argument in arguments {
        let (revision, path) = argument.split_once(':').map_or((*argument, None), |(rev, path)| (rev, Some(path)));
        paths.entry(revision).or_default().extend(path.map(Path::new));
    }
    paths.into_iter().map(|(revision, paths)| Old { revision, paths }).collect()
}

/// Files by their repository and their path in it.
type Files = Vec<(PathBuf, PathBuf)>;

impl Old<'_> {
    /// Adds the named paths or, if there are none, what the revision has in the place of `current`.
    pub fn add_to(&self, inputs: &mut Inputs, current: &[&Path]) {
        let read = |files: Files| {
            files.into_iter().try_for_each(|(root, file)| {
                let name = format!("{}:{}", self.revision, file.display());
                self.read(&root, &file).map(|content| inputs.add(&name, content))
            })
        };
        if let Err(cause) = self.files(current).and_then(read) {
            inputs
                .add_failure(format!("cannot read `{}` as a file, a folder or a git revision: {cause}", self.revision));
        }
    }

    fn files(&self, current: &[&Path]) -> Result<Files, String> {
        let mut files = Files::new();
        let mut add = |root: &Path, found: &PathBuf| {
            let file = (root.to_owned(), found.clone());
            files.extend((!files.contains(&file)).then_some(file));
        };
        for &path in &self.paths {
            // As in git itself, the path starts at the repository's root unless it starts with `./`.
            let (root, here) = locate(Path::new("."))?;
            let path = path.strip_prefix(".").map_or(path.to_owned(), |relative| here.join(relative));
            let listed = self.list(&root, &path)?;
            let mut found = listed.iter().filter(|file| **file == path || is_in_folder(file, &path)).peekable();
            found.peek().ok_or_else(|| format!("it has no schema at `{}`", path.display()))?;
            found.for_each(|file| add(&root, file));
        }
        for &path in current.iter().filter(|_| self.paths.is_empty()) {
            let path = path.canonicalize().map_err(|error| format!("`{}`: {error}", path.display()))?;
            let name = path.file_name().filter(|_| !path.is_dir());
            let (root, folder) = locate(if name.is_some() { path.parent().unwrap_or(&path) } else { &path })?;
            // `*.tl` does not name a file that has been deleted or renamed since, yet it was part of the schema.
            let is_part = |file: &&PathBuf| match name {
                Some(name) if **file == folder.join(name) => true,
                Some(_) => file.parent() == Some(&folder) && is_in_folder(file, &folder) && !root.join(file).exists(),
                None => is_in_folder(file, &folder),
            };
            self.list(&root, &folder)?.iter().filter(is_part).for_each(|file| add(&root, file));
        }
        Ok(files)
    }

    fn list(&self, root: &Path, path: &Path) -> Result<Vec<PathBuf>, String> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let arguments =
            ["--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", "--end-of-options", self.revision];
        let names = output(git(root).args(arguments).arg(path), b"")?;
        Ok(names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_of).collect())
    }

    fn read(&self, root: &Path, file: &Path) -> Result<Vec<u8>, String> {
        let request = [self.revision.as_bytes(), b":", file.as_os_str().as_bytes(), b"\n"].concat();
        let answer = output(git(root).args(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"]), &request)?;
        let content = answer.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n"));
        content.map(<[u8]>::to_vec).ok_or_else(|| format!("`{}` is not a file there", file.display()))
    }
}

fn is_in_folder(file: &Path, folder: &Path) -> bool {
    file.strip_prefix(folder).is_ok_and(Inputs::belongs_to_folder)
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The root of the repository that holds `folder`, and the folder's path in it.
fn locate(folder: &Path) -> Result<(PathBuf, PathBuf), String> {
    let lines = output(git(folder).args(["rev-parse", "--show-toplevel", "--show-prefix"]), b"")?;
    let mut paths = lines.split(|&byte| byte == b'\n').map(path_of);
    paths.next().zip(paths.next()).ok_or_else(|| "git names no repository".to_owned())
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // In a hook these are set, and would make git take `folder` for the root.
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    git
}

/// `input` is one short line, so writing it cannot wait for the output to be read.
fn output(git: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let mut run = || {
        let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input))?;
        child.wait_with_output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(format!("git says: {}", String::from_utf8_lossy(&output.stderr).trim())),
        Err(error) => Err(format!("cannot run git: {error}")),
    }
}
