//! The hash that binds a cursor to its search.

use alloc::collections::BTreeMap;
use alloc::string::String;

use dpk::Sha256;
use serde::Serialize;
use serde_json::Value;

use super::Resumable;

/// Hashes every field of `search` except its window of time, which a cursor carries itself.
///
/// A field without a fixed spelling counts by its JSON, and only when it is not the default. So a new
/// filter is covered with no change here, and the cursors of searches that do not use it stay valid.
pub(crate) fn fingerprint<Q>(search: &Q) -> Sha256
where
    Q: Resumable + Clone + Default + PartialEq + Serialize,
{
    let mut rest = search.clone();
    let mut bytes = rest.take_spelled_fields();

    let default = Q::default();
    if rest != default {
        let default_fields = fields_of(&default);
        let mut changed_fields = fields_of(&rest);
        changed_fields.retain(|name, value| default_fields.get(name) != Some(value));
        bytes.extend(serde_json::to_vec(&changed_fields).expect("every key is text"));
    }
    Sha256::of(&bytes)
}

fn fields_of(search: &impl Serialize) -> BTreeMap<String, Value> {
    let fields = serde_json::to_value(search).and_then(serde_json::from_value);
    fields.expect("a search serialises as a JSON object")
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;
    use core::mem;

    use dpk::Span;

    use super::*;

    /// A search as some later release might have it, with the filters `added`.
    #[derive(Clone, Default, PartialEq, Serialize)]
    struct LaterSearch<T> {
        spelled: String,
        #[serde(flatten)]
        added: T,
    }

    #[derive(Clone, Default, PartialEq, Serialize)]
    struct OneFilter {
        depth: Option<u8>,
    }

    #[derive(Clone, Default, PartialEq, Serialize)]
    struct TwoFilters {
        depth: Option<u8>,
        regex: String,
    }

    impl<T> Resumable for LaterSearch<T> {
        fn set_window(&mut self, _: Span) {}

        fn take_spelled_fields(&mut self) -> Vec<u8> {
            mem::take(&mut self.spelled).into_bytes()
        }
    }

    fn fingerprint_with(added: impl Clone + Default + PartialEq + Serialize) -> Sha256 {
        fingerprint(&LaterSearch { spelled: "names".into(), added })
    }

    #[test]
    fn a_new_filter_counts_as_soon_as_it_is_set() {
        let [unset, one, two] =
            [None, Some(1), Some(2)].map(|depth| fingerprint_with(OneFilter { depth }));
        assert_ne!(unset, one);
        assert_ne!(one, two);
    }

    #[test]
    fn a_new_filter_that_is_not_set_leaves_older_cursors_valid() {
        assert_eq!(fingerprint_with(OneFilter::default()), Sha256::of(b"names"));
        assert_eq!(
            fingerprint_with(TwoFilters { depth: Some(1), regex: String::new() }),
            fingerprint_with(OneFilter { depth: Some(1) }),
        );
    }
}
