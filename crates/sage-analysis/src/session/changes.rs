//! Whether anything that answers rest on has changed.

use std::sync::Arc;

use super::Session;

impl Session {
    /// As [`Session::refresh`], and says whether an answer could now differ.
    pub fn has_changed(&mut self) -> bool {
        let version = |session: &mut Session| {
            let state = session.state.get_mut();
            let revision = salsa::plumbing::current_revision(&state.database);
            (state.workspace.clone(), revision, state.database.editable_files().len())
        };
        let (workspace, revision, files) = version(self);
        self.refresh();
        let now = version(self);
        !Arc::ptr_eq(&workspace, &now.0) || (revision, files) != (now.1, now.2)
    }
}
