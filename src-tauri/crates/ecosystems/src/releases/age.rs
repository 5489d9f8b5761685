//! How old a release is, by its registry's own word.

use belljar_model::{Finding, Severity};
use jiff::Timestamp;
use serde_json::Value;

pub(super) const WEEK_MS: u64 = 7 * 24 * 3600 * 1000;

/// Milliseconds since 1970, UTC.
pub fn now_ms() -> u64 {
    Timestamp::now().as_millisecond().try_into().unwrap_or_default()
}

/// A time as registries write it, such as `2024-03-01T12:00:00.000Z`. None for anything else.
pub(super) fn time_ms(value: &Value) -> Option<u64> {
    value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok()
}

/// The note for a release that is less than a week old. A date in the future gives none.
pub fn new_version_note(name: &str, published_at_ms: u64, now_ms: u64) -> Option<Finding> {
    const WHY: &str = "A malicious release is usually noticed and withdrawn within days, and few people have looked at \
                       this one yet. An older version is safer if you can wait.";
    now_ms.checked_sub(published_at_ms).filter(|age| *age < WEEK_MS)?;
    let published = Timestamp::from_millisecond(published_at_ms.try_into().ok()?).ok()?;
    let date = published.strftime("%Y-%m-%d at %H:%M UTC");
    let summary =
        format!("{name} is less than a week old: its registry says that it was published on {date}.");
    Some(Finding::new("package.new-version", Severity::Note, summary, WHY))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NOON: u64 = 1_709_294_400_000;

    #[test]
    fn a_release_is_new_from_when_it_is_published_until_a_week_later() {
        let note = |now| new_version_note("npm:demo@1.0.0", NOON, now);
        let is_new = [NOON - 1, NOON, NOON + WEEK_MS - 1, NOON + WEEK_MS].map(|now| note(now).is_some());
        assert_eq!(is_new, [false, true, true, false]);
        assert!(note(NOON).unwrap().summary.ends_with("published on 2024-03-01 at 12:00 UTC."));
        for absurd in [0, u64::MAX] {
            assert_eq!(new_version_note("npm:demo@1.0.0", absurd, NOON), None);
        }
    }

    #[test]
    fn only_a_whole_time_with_its_zone_is_read() {
        for text in ["2024-03-01T12:00:00Z", "2024-03-01T12:00:00.000123Z", "2024-03-01T13:00:00+01:00"] {
            assert_eq!(time_ms(&json!(text)), Some(NOON), "{text}");
        }
        for odd in
            [json!(null), json!(NOON), json!("soon"), json!("2024-03-01"), json!("0001-01-01T00:00:00Z")]
        {
            assert_eq!(time_ms(&odd), None, "{odd}");
        }
    }
}
