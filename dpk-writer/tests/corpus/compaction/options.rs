//! The write options that a compaction works with.

use dpk_writer::{Compaction, Compression, Workspace, WriteOptions};

/// A compaction shows its memory only in its debug form.
fn assert_memory(compaction: &Compaction<'_>, bytes: usize) {
    let shown = format!("{compaction:?}");
    assert!(shown.contains(&format!("memory: {bytes},")), "{shown}");
}

#[test]
fn only_a_chosen_workspace_changes_the_memory_of_a_compaction() {
    assert_memory(&Compaction::new(), 256 << 20);
    let options = WriteOptions::new().compression(Compression::Fast);
    assert_memory(&Compaction::new().options(options.clone()), 256 << 20);
    assert_memory(&Compaction::new().options(options.workspace(Workspace::new())), 1 << 30);
}
