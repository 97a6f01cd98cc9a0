//! The arguments that make a [`Hunt`].

use dpk::Result;
use dpk_reader::hunt::{Hunt, HuntBuilder};

use crate::Arguments;

type AddRule = fn(HuntBuilder, &str) -> Result<HuntBuilder>;

/// The hunt, if any argument asks for one.
pub(crate) fn hunt(arguments: &mut Arguments) -> Result<Option<Hunt>> {
    let owned = |text: &str| Ok(text.to_owned());
    let rules: [(&str, AddRule, Vec<String>); 5] = [
        ("match", HuntBuilder::matching, arguments.list("match", owned)?),
        ("regex", HuntBuilder::regex, arguments.list("regex", owned)?),
        ("like", HuntBuilder::like, arguments.list("like", owned)?),
        ("lure", HuntBuilder::lure, arguments.extras("lure", owned)?),
        ("exclude", HuntBuilder::excluding, arguments.extras("exclude", owned)?),
    ];
    let min_score = arguments.number("min_score", 0..=100)?;
    if min_score.is_none() && rules.iter().all(|(_, _, texts)| texts.is_empty()) {
        return Ok(None);
    }

    let mut hunt = Hunt::builder();
    for (name, add, texts) in rules {
        for text in texts {
            hunt = add(hunt, &text).map_err(|error| error.context(name))?;
        }
    }
    hunt.min_score(min_score.unwrap_or(Hunt::DEFAULT_MIN_SCORE))?.build().map(Some)
}
