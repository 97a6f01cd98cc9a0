//! The algorithm of publicsuffix.org, trying every rule in turn.

/// Rules in ASCII, as the list spells them.
pub(super) struct Rules<'a>(pub(super) &'a [String]);

impl Rules<'_> {
    fn suffix_labels(&self, name: &str) -> usize {
        let labels = Vec::from_iter(name.rsplit('.'));
        let matching_len = |rule: &str| {
            let rule = Vec::from_iter(rule.rsplit('.'));
            let agree = |(wanted, label): (&&str, &&str)| *wanted == "*" || wanted == label;
            (rule.len() <= labels.len() && rule.iter().zip(&labels).all(agree))
                .then_some(rule.len())
        };
        let exceptions = self.0.iter().filter_map(|rule| rule.strip_prefix('!'));
        match exceptions.filter_map(matching_len).min() {
            Some(len) => len - 1,
            None => self.0.iter().filter_map(|rule| matching_len(rule)).max().unwrap_or(1),
        }
    }

    pub(super) fn suffix_and_domain(&self, name: &str) -> (String, Option<String>) {
        let labels = Vec::from_iter(name.split('.'));
        let start = labels.len() - self.suffix_labels(name);
        (labels[start..].join("."), start.checked_sub(1).map(|start| labels[start..].join(".")))
    }
}
