//! Leaving out the keys that a change of the suffix list has made invalid.

use dpk::Normalizer;
use dpk::store::Store;

use super::built::BuiltPacks;
use super::context::Context;
use crate::portable::plan::Node;

/// Tells which keys of its inputs a pack may hold.
///
/// An input that was built under another suffix list may have a name that is a public suffix under the
/// pack's own list. No pack can hold such a name.
pub(super) struct KeyFilter<'a> {
    /// This is `None` if all inputs have the pack's own list, so that no key needs a check.
    normalizer: Option<Normalizer<'a>>,
}

impl<'a> KeyFilter<'a> {
    pub(super) fn new(
        context: &'a Context<'_, impl Store>,
        built: &BuiltPacks,
        node: &Node,
    ) -> Self {
        let inputs = built.entries_of(node.inputs());
        let has_other_list = inputs.iter().any(|input| input.psl() != node.psl);
        Self { normalizer: has_other_list.then(|| Normalizer::new(context.suffix_list(node))) }
    }

    #[inline]
    pub(super) fn allows(&self, key: &[u8]) -> bool {
        self.normalizer.as_ref().is_none_or(|normalizer| normalizer.check_key(key).is_ok())
    }
}
