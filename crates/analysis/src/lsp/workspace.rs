//! The open documents, and the projects that they belong to.

use std::path::{Path, PathBuf};

use bunraku_base::{Map, OrderedMap, Result, Set};
use gen_lsp_types::{
    Diagnostic, MessageType, PublishDiagnosticsNotification, PublishDiagnosticsParams,
    ShowMessageNotification, ShowMessageParams, Uri,
};
use lsp_server::Notification;

use super::protocol;
use crate::Setup;
use crate::check::{self, Config};
use crate::project::{File, Project, Role, Root};

struct Document {
    /// As the editor spells it, since it may not know another spelling for the same.
    uri: Uri,
    root: Root,
    text: String,
}

pub(super) struct Workspace {
    setup: Setup,
    documents: OrderedMap<PathBuf, Document>,
    projects: Map<Root, Project>,
    /// The documents that the projects have not seen as they are now.
    changed: Set<PathBuf>,
    /// What the editor has yet to be told.
    waiting: Vec<Notification>,
    /// The problems with the set-up that were shown, so that none is repeated at every key.
    complaints: Set<String>,
}

fn diagnostics(uri: &Uri, diagnostics: Vec<Diagnostic>) -> Notification {
    let params = PublishDiagnosticsParams {
        uri: uri.clone(),
        version: None,
        diagnostics,
    };
    protocol::notification::<PublishDiagnosticsNotification>(params)
}

impl Workspace {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            documents: OrderedMap::default(),
            projects: Map::default(),
            changed: Set::default(),
            waiting: Vec::new(),
            complaints: Set::default(),
        }
    }

    /// Takes a document's new text, or closes the document if there is none.
    pub fn edit(&mut self, uri: &Uri, text: Option<&str>) {
        let Some(path) = protocol::path(uri) else {
            return;
        };
        let root = match self.documents.shift_remove(&path) {
            Some(known) => Some(known.root),
            None => Root::of(&path),
        };
        match (text, root) {
            (Some(text), Some(root)) => {
                let text = text.trim_start_matches('\u{feff}').into();
                let document = Document {
                    uri: uri.clone(),
                    root,
                    text,
                };
                self.documents.insert(path.clone(), document);
                self.changed.insert(path);
            }
            _ => {
                self.waiting.push(diagnostics(uri, Vec::new()));
                self.forget_disk();
            }
        }
    }

    /// Files may have come, gone or changed, so all is read again.
    pub fn forget_disk(&mut self) {
        self.projects.clear();
        self.changed = self.documents.keys().cloned().collect();
    }

    pub fn file(&self, path: &Path) -> Option<(&Project, &File)> {
        let project = self.projects.get(&self.documents.get(path)?.root)?;
        Some((project, project.file(path)?))
    }

    /// Catches up with the edits, and gives what the editor should be told.
    pub fn notifications(&mut self) -> Vec<Notification> {
        let changed = std::mem::take(&mut self.changed);
        let roots: Set<_> = changed
            .iter()
            .filter_map(|path| Some(self.documents.get(path)?.root.clone()))
            .collect();
        for root in roots {
            if let Err(error) = self.check(&root, &changed)
                && self.complaints.insert(error.to_string())
            {
                let params = ShowMessageParams {
                    kind: MessageType::Error,
                    message: error.to_string(),
                };
                self.waiting
                    .push(protocol::notification::<ShowMessageNotification>(params));
            }
        }
        std::mem::take(&mut self.waiting)
    }

    /// Checks all the open documents of a root, since a change in one may mend or break another.
    fn check(&mut self, root: &Root, changed: &Set<PathBuf>) -> Result<()> {
        let open = || {
            self.documents
                .iter()
                .filter(|(_, document)| document.root == *root)
        };
        let (former, is_new) = match self.projects.remove(root) {
            Some(known) => (known, false),
            None => (Project::load(root, &self.setup, &[])?, true),
        };
        let edited = open().filter(|(path, _)| is_new || changed.contains(*path));
        let edited: Vec<_> = edited
            .map(|(path, document)| (path.as_path(), Some(document.text.as_str())))
            .collect();
        let project = self
            .projects
            .entry(root.clone())
            .or_insert(former.with_files(&edited));
        for (path, document) in open() {
            let config = Config::find(path)?;
            // A YAML file that Hiera does not read is none of our business.
            let is_ours = |file: &&File| {
                !config.excludes(path) && (file.place.role != Role::Data || project.is_data(path))
            };
            let files: Vec<_> = project.file(path).filter(is_ours).into_iter().collect();
            let findings = check::files(project, &files, &config).findings;
            self.waiting.push(diagnostics(
                &document.uri,
                findings.iter().map(protocol::diagnostic).collect(),
            ));
        }
        Ok(())
    }
}
