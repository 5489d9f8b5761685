//! Matches the findings of two runs.

use std::collections::HashMap;

use belljar_model::Finding;

/// What a finding is matched by. It holds no line number and no version.
pub struct FindingKey {
    pub text: String,
    /// None where its line is not known, as in a run from before lines were recorded.
    pub file: Option<String>,
}

/// The findings that only `this` has. Each of the other's accounts for one, so a finding that comes twice is new the
/// second time.
pub fn only_in(this: &[(FindingKey, Finding)], other: &[(FindingKey, Finding)]) -> Vec<Finding> {
    let mut unmatched = HashMap::<&str, Vec<&Option<String>>>::new();
    for (key, _) in other {
        unmatched.entry(&key.text).or_default().push(&key.file);
    }
    let mut only: Vec<&(FindingKey, Finding)> = this.iter().collect();
    for needs_same_file in [true, false] {
        only.retain(|(key, _)| {
            let Some(files) = unmatched.get_mut(key.text.as_str()) else { return true };
            let found = files.iter().position(|file| {
                if needs_same_file { **file == key.file } else { file.is_none() || key.file.is_none() }
            });
            found.map(|index| files.swap_remove(index)).is_none()
        });
    }
    only.into_iter().map(|(_, finding)| finding.clone()).collect()
}

#[cfg(test)]
mod tests {
    use belljar_model::Severity;

    use super::*;

    fn new_among(now: &[&str], earlier: &[&str]) -> Vec<String> {
        let keyed = |file: &&str| {
            let key = FindingKey { text: String::new(), file: (*file != "?").then(|| (*file).to_owned()) };
            (key, Finding::new("a", Severity::Note, (*file).to_owned(), ""))
        };
        let [now, earlier] = [now, earlier].map(|files| files.iter().map(keyed).collect::<Vec<_>>());
        only_in(&now, &earlier).into_iter().map(|finding| finding.summary).collect()
    }

    #[test]
    fn another_file_makes_a_finding_new_and_an_unknown_one_does_not() {
        assert_eq!(new_among(&["a.js", "b.js"], &["b.js", "c.js"]), ["a.js"]);
        assert_eq!(new_among(&["a.js", "a.js"], &["?"]), ["a.js"]);
        assert_eq!(new_among(&["?", "b.js"], &["b.js"]), ["?"]);
    }
}
