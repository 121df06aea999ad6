//! A gateway as a table of `hookproof.toml`.

use std::path::Path;

use super::Gateway;
use crate::source::paths;

impl Gateway {
    /// `None` where it is declared already, or there is no call to reserve. Paths are relative to `root`.
    pub fn table(&self, root: &Path) -> Option<String> {
        let draft = &self.draft;
        if self.declaration.is_some() || draft.calls.is_empty() && draft.methods.is_empty() {
            return None;
        }
        let paths = draft.paths.iter().map(|path| globset::escape(&paths::relative(path, root))).collect();
        let lists = [("calls", draft.calls.clone()), ("methods", draft.methods.clone()), ("paths", paths)];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
        let keys: String =
            lists.map(|(key, list)| format!("{key} = {}\n", toml::Value::from(list))).collect();
        let comment = match self.bypasses.len() {
            0 => "# Nothing goes round this gateway today.".to_owned(),
            1 => "# One call goes round this gateway today. Mend it, or add its file to `paths`.".to_owned(),
            many => format!(
                "# {many} calls go round this gateway today. Mend them, or add their files to `paths`."
            ),
        };
        Some(format!("{comment}\n[[gateway]]\nname = {}\n{keys}", toml::Value::from(self.name.as_str())))
    }
}
