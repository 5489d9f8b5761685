//! Names a run by its project and its time.

use belljar_model::{RunInfo, file_name};
use jiff::{Timestamp, tz::TimeZone};

/// The name to propose for an export, without its extension: `shop-2027-01-01-0144`, in local time.
pub fn export_name(info: &RunInfo) -> String {
    name_in(&info.path, info.started_at_ms, TimeZone::system())
}

fn name_in(path: &str, started_at_ms: u64, zone: TimeZone) -> String {
    const MAX_LENGTH: usize = 60;
    // The project chose its name, so only letters and digits are taken from it.
    let words = file_name(path.trim_end_matches('/')).split(|c: char| !c.is_ascii_alphanumeric());
    let mut project = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    project.truncate(MAX_LENGTH);
    let project = if project.is_empty() { "run" } else { project.trim_end_matches('-') };
    let time = Timestamp::from_millisecond(started_at_ms as i64).unwrap_or_default().to_zoned(zone);
    format!("{project}-{}", time.strftime("%Y-%m-%d-%H%M"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_only_letters_digits_and_hyphens() {
        for (path, project) in [
            ("/a/rainbow-greeting", "rainbow-greeting"),
            ("/a/-.my $(work)\n.py", "my-work-py"),
            ("https://a.test/shop/", "shop"),
            ("/a/..", "run"),
        ] {
            assert_eq!(name_in(path, 1_709_251_199_000, TimeZone::UTC), format!("{project}-2024-02-29-2359"));
        }
    }
}
