/// A tag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag(alloc::string::String);

impl core::fmt::Display for Tag {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(&self.0)
    }
}
