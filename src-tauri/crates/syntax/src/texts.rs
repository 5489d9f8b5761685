//! Says what a constant text names. `UNKNOWN` stands in it for each part that is not constant.

/// Stands for a part of a text that is known only at run time. The user's home is written `~`.
pub const UNKNOWN: char = '\u{fffd}';

/// Whether a path is of a key, a file of credentials or another private file, or of a folder of them.
pub fn is_secret(_path: &str) -> bool {
    todo!()
}

/// Whether a path is of a file that runs, or grants access, at a later login or start.
pub fn is_start_up_file(_path: &str) -> bool {
    todo!()
}

/// The host of a URL, of `host:port` or of a bare host, if all of it is constant and it is not this machine.
pub fn fixed_host(_address: &str) -> Option<&str> {
    todo!()
}
