//! The table `window` of the settings.

use belljar_model::{Problem, WindowSetting, WindowSettings, text};
use serde::Deserialize;

use crate::Folders;

const REMEDY: &str =
    "Correct it under [window], or choose again in Settings. Until then, the default is used.";

#[derive(Default, Deserialize)]
#[serde(default)]
struct SettingsFile {
    window: toml::Table,
}

impl Folders {
    /// Reads each key by itself, so that one mistake does not undo the other settings.
    pub fn window_settings(&self) -> WindowSettings {
        let mut settings = WindowSettings::default();
        let file: SettingsFile = self.settings().unwrap_or_else(|problem| {
            settings.problems.push(problem);
            SettingsFile::default()
        });
        for (key, value) in file.window {
            let read = match key.as_str() {
                "theme" => value.try_into().map(|theme| settings.theme = theme),
                "text_size" => value.try_into().map(|size| settings.text_size = size),
                "default_profile" => value.try_into().map(|name| settings.default_profile = name),
                _ => {
                    let cause = format!("[window] has no setting `{}`", text::inert(&key));
                    let remedy = "Its settings are theme, text_size and default_profile.";
                    settings.problems.push(self.bad_settings(&cause, remedy));
                    continue;
                }
            };
            if let Err(error) = read {
                let why = error.message().trim().replace("unknown variant", "unknown value");
                settings.problems.push(self.bad_settings(&format!("`{key}` is wrong ({why})"), REMEDY));
            }
        }
        settings
    }

    pub fn set_window_setting(&self, setting: &WindowSetting) -> Result<(), Problem> {
        let entry = toml::Table::try_from(setting).expect("a setting is a table of one string");
        let values: Vec<(&str, toml_edit::Value)> =
            entry.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?.into()))).collect();
        self.set_settings("window", &values)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use belljar_model::{TextSize, Theme};

    use super::*;

    fn with_file(text: &str) -> (tempfile::TempDir, Folders) {
        let root = tempfile::tempdir().unwrap();
        let folders = Folders::under(root.path());
        fs::create_dir(&folders.config).unwrap();
        fs::write(folders.config.join("settings.toml"), text).unwrap();
        (root, folders)
    }

    #[test]
    fn a_wrong_value_is_named_and_the_others_still_count() {
        let written = "# Mine\n[window]\ntheme = \"dusk\" # late\ntext_size = \"large\"\nfont = 1\n";
        let (_root, folders) = with_file(written);
        let settings = folders.window_settings();
        assert_eq!((settings.theme, settings.text_size), (Theme::Desktop, TextSize::Large));
        let said: String = settings.problems.iter().map(Problem::to_string).collect();
        assert!(["`theme`", "`dusk`", "`dark`", "`font`"].iter().all(|word| said.contains(word)), "{said}");

        folders.set_window_setting(&WindowSetting::Theme(Theme::Dark)).unwrap();
        let now = fs::read_to_string(folders.config.join("settings.toml")).unwrap();
        assert_eq!(now, written.replace("dusk", "dark"));
    }

    #[test]
    fn a_file_that_can_not_be_read_is_named_with_its_line_and_is_not_written_over() {
        for written in ["# Mine\n[window\n", "# Mine\nwindow = 3\n"] {
            let (_root, folders) = with_file(written);
            let problems = folders.window_settings().problems;
            assert!(problems.len() == 1 && problems[0].message.contains("line 2"), "{problems:?}");
            assert!(folders.set_window_setting(&WindowSetting::TextSize(TextSize::Small)).is_err());
            assert_eq!(fs::read_to_string(folders.config.join("settings.toml")).unwrap(), written);
        }
    }
}
