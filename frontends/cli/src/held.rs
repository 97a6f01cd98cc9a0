//! Names that a command has to hold all at once.

use dpk::{Error, ErrorKind, Name, Result};

/// Over ten million names of the usual length.
const MAX_BYTES: usize = 1 << 30;
/// What a name costs in memory beyond its text.
const NAME_OVERHEAD: usize = 64;

/// A list that refuses to outgrow [`MAX_BYTES`].
pub(crate) struct HeldNames<'a> {
    /// What messages call its input.
    input: &'a str,
    names: Vec<Name>,
    room: usize,
}

impl<'a> HeldNames<'a> {
    pub(crate) fn new(input: &'a str) -> Self {
        Self { input, names: Vec::new(), room: MAX_BYTES }
    }

    pub(crate) fn push(&mut self, name: Name) -> Result<()> {
        let Some(room) = self.room.checked_sub(name.as_str().len() + NAME_OVERHEAD) else {
            let cause =
                format_args!("its first {} names fill the limit of 1 GiB", self.names.len());
            return Err(Error::new(ErrorKind::Limit, cause).context(self.input));
        };
        self.room = room;
        self.names.push(name);
        Ok(())
    }

    pub(crate) fn into_vec(self) -> Vec<Name> {
        self.names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_that_does_not_fit_is_refused() {
        let mut names = HeldNames { room: 2 * (5 + NAME_OVERHEAD), ..HeldNames::new("stdin") };
        let pushed = ["a.com", "b.com", "c.com"].map(|name| names.push(name.parse().unwrap()));
        let [Ok(()), Ok(()), Err(error)] = pushed else { panic!("{pushed:?}") };
        assert_eq!(error.to_string(), "stdin: its first 2 names fill the limit of 1 GiB");
        assert_eq!(names.into_vec(), ["a.com", "b.com"]);
    }
}
