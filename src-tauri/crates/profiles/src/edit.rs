//! A form's changes, made in the TOML itself so that its comments stay.

use belljar_config::toml_editing::{set, slot};
use belljar_model::{AllowRule, Limit, ProfileEdit, ProfileSwitch};
use serde::Serialize;
use toml_edit::{Array, DocumentMut, Item, RawString, Value};

/// Makes an edit in the document. `shared` is what the profile shares now, which may be inherited. None if the edit
/// names nothing that is there.
pub fn apply(document: &mut DocumentMut, edit: ProfileEdit, shared: &[String]) -> Option<()> {
    match edit {
        ProfileEdit::Name { .. } | ProfileEdit::Text { .. } => None,
        ProfileEdit::Summary { text } => set(document, &["summary"], text),
        ProfileEdit::Extends { name } => set(document, &["extends"], name),
        ProfileEdit::Project { access } => set(document, &["project"], word(access)),
        ProfileEdit::Mode { mode } => set(document, &["network", "mode"], word(mode)),
        ProfileEdit::Switch { switch, on } => set(document, key_of(switch), on),
        ProfileEdit::Limit { limit, text } => match (limit, text.trim().parse::<i64>()) {
            (Limit::Processes, Ok(count)) => set(document, &["limits", "processes"], count),
            _ => set(document, &["limits", &word(limit)], text.trim()),
        },
        ProfileEdit::Allow { host } => {
            // What can't be read goes in as it is, for the parser to explain.
            let host = AllowRule::parse(&host).map_or(host, |rule| rule.place());
            match slot(document, &["network", "allow"])? {
                Item::ArrayOfTables(tables) => tables.push([("host", host)].into_iter().collect()),
                list => push(list.as_array_mut()?, host.into()),
            }
            Some(())
        }
        ProfileEdit::Disallow { index } => remove(slot(document, &["network", "allow"])?, index),
        ProfileEdit::RemoveSecret { index } => remove(slot(document, &["network", "secret"])?, index),
        ProfileEdit::Unshare { path } => {
            remove(shares(document, shared)?, shared.iter().position(|known| *known == path)?)
        }
        ProfileEdit::Variable { name, value: Some(value) } => set(document, &["env", name.trim()], value),
        ProfileEdit::Variable { name, value: None } => {
            document.get_mut("env")?.as_table_like_mut()?.remove(&name).map(drop)
        }
    }
}

pub fn share(document: &mut DocumentMut, path: &str, shared: &[String]) -> Option<()> {
    if !shared.iter().any(|known| known == path) {
        push(shares(document, shared)?.as_array_mut()?, path.into());
    }
    Some(())
}

/// A value as a profile spells it, such as `read-only`.
pub fn word(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

fn key_of(switch: ProfileSwitch) -> &'static [&'static str] {
    match switch {
        ProfileSwitch::Toolchains => &["toolchains"],
        ProfileSwitch::Decoys => &["decoys"],
        ProfileSwitch::Hooks => &["hooks"],
        ProfileSwitch::Registries => &["network", "registries"],
        ProfileSwitch::PretendCi => &["pretend", "ci"],
        ProfileSwitch::PretendRoot => &["pretend", "root"],
    }
}

/// The document's list of shares. It takes the place of the inherited list, so it starts as a copy of that.
fn shares<'a>(document: &'a mut DocumentMut, shared: &[String]) -> Option<&'a mut Item> {
    if !document.contains_key("share") {
        set(document, &["share"], Array::from_iter(shared))?;
    }
    document.get_mut("share")
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// Appends to a list. In a list of several lines, the comment after an entry is stored before the next one, or at the
/// list's end.
fn push(list: &mut Array, mut value: Value) {
    let mut end = raw(Some(list.trailing())).to_owned();
    if let Some(last) = list.iter_mut().last() {
        end.insert_str(0, raw(last.decor().suffix()));
        last.decor_mut().set_suffix("");
    }
    match end.rsplit_once('\n') {
        Some((comment, closing)) => {
            let before = list.iter().last().and_then(|last| raw(last.decor().prefix()).rsplit_once('\n'));
            let indent = before.map_or("  ", |(_, indent)| indent);
            value.decor_mut().set_prefix(format!("{comment}\n{indent}"));
            list.push_formatted(value);
            list.set_trailing(format!("\n{closing}"));
            list.set_trailing_comma(true);
        }
        None => list.push(value),
    }
}

/// Removes an entry, with the comment at the end of its own line. All other comments stay.
fn remove(item: &mut Item, index: usize) -> Option<()> {
    if let Item::ArrayOfTables(tables) = item {
        return (index < tables.len()).then(|| _ = tables.remove(index));
    }
    let list = item.as_array_mut().filter(|list| index < list.len())?;
    let gone = list.remove(index);
    let next = list.get(index).map_or(Some(list.trailing()), |next| next.decor().prefix());
    let (before, after) =
        (raw(gone.decor().prefix()), format!("{}{}", raw(gone.decor().suffix()), raw(next)));
    let gap = match (before.rsplit_once('\n'), after.split_once('\n')) {
        (Some((above, _)), Some((_, below))) => format!("{above}\n{below}"),
        (None, Some(_)) => after,
        (None, None) if index == list.len() => after,
        (_, None) => before.to_owned(),
    };
    match list.get_mut(index) {
        Some(next) => next.decor_mut().set_prefix(gap),
        None => list.set_trailing(gap),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(list: &str, edit: ProfileEdit) -> String {
        let mut document = format!("[network]\nallow = {list}\n").parse().unwrap();
        apply(&mut document, edit, &[]).unwrap();
        document.to_string().strip_prefix("[network]\nallow = ").unwrap().trim_end().to_owned()
    }

    #[test]
    fn a_new_host_leaves_each_comment_with_its_own() {
        let add = |list| edited(list, ProfileEdit::Allow { host: " N.test".into() });
        assert_eq!(add("[] # none"), "[\"n.test\"] # none");
        assert_eq!(add("['a']"), "['a', \"n.test\"]");
        assert_eq!(add("[\n    'a', # A\n]"), "[\n    'a', # A\n    \"n.test\",\n]");
        assert_eq!(add("[\n  'a' # A\n]"), "[\n  'a', # A\n  \"n.test\",\n]");
    }

    #[test]
    fn a_removed_host_takes_only_its_own_comment() {
        let without = |list, index| edited(list, ProfileEdit::Disallow { index });
        let list = "[ # top\n  'a', # A\n  # above\n  'b', # B\n]";
        assert_eq!(without(list, 0), "[ # top\n  # above\n  'b', # B\n]");
        assert_eq!(without(list, 1), "[ # top\n  'a', # A\n  # above\n]");
        assert_eq!([0, 1].map(|index| without("['a', 'b']", index)), ["['b']", "['a']"]);
    }
}
