use std::{io::Write, sync::Arc};

use base64::prelude::*;
use flate2::{
    Compression,
    write::{DeflateEncoder, GzEncoder},
};

use super::*;

pub const MARKER: &str = "q7Lw2ZxR9vKd4TnB8sYc3HfJ";

pub fn markers() -> Arc<Markers> {
    Markers::new(vec![Marker { decoy: "key".into(), what: "a key".into(), text: MARKER.into() }]).into()
}

pub fn secret() -> Vec<u8> {
    format!("[default]\nsecret = {MARKER}\nregion = north\n").into()
}

pub fn encode(name: &str, data: &[u8]) -> Vec<u8> {
    let each = |spell: fn(&u8) -> String| data.iter().map(spell).collect::<String>().into_bytes();
    match name {
        "base64" => BASE64_STANDARD.encode(data).into(),
        "url-safe" => BASE64_URL_SAFE_NO_PAD.encode(data).into(),
        "wrapped" => encode("base64", data).chunks(20).collect::<Vec<_>>().join(&b"\\n"[..]),
        "hex" => each(|byte| format!("{byte:02x}")),
        "percent-encoding" => each(|byte| format!("%{byte:02X}")),
        "decimal" => each(|byte| format!("{byte}, ")),
        "gzip" => {
            let mut packer = GzEncoder::new(Vec::new(), Compression::best());
            packer.write_all(&[data, &[b' '; 200]].concat()).unwrap();
            packer.finish().unwrap()
        }
        "deflate" => {
            let mut packer = DeflateEncoder::new(Vec::new(), Compression::best());
            packer.write_all(&[data, &[b' '; 200]].concat()).unwrap();
            packer.finish().unwrap()
        }
        _ => unreachable!(),
    }
}

#[test]
fn a_hit_names_its_encodings_and_the_text_that_held_it() {
    let sent = format!("id=7&data={}&end", BASE64_STANDARD.encode(format!("xxx{MARKER}yyy")));
    let hit = markers().search(sent.as_bytes(), MarkerPlace::Url).remove(0);
    assert_eq!((hit.marker.as_str(), hit.as_sent), (MARKER, Some(BASE64_STANDARD.encode(MARKER))));
    assert!(hit.context.contains(&format!("xxx{MARKER}yyy")));

    let nested = encode("hex", &encode("base64", &encode("gzip", &secret())));
    assert_eq!(markers().search(&nested, MarkerPlace::Body)[0].encodings, ["hex", "base64", "gzip"]);
}

#[test]
fn the_text_before_a_value_does_not_spoil_its_start() {
    for (before, names) in [
        ("aza&", &["gzip", "decimal", "base64"][..]),
        ("data=", &["deflate", "base64"]),
        ("data=", &["deflate", "hex"]),
        (r#"{"id": 7, "data": ["#, &["deflate", "decimal"]),
    ] {
        let value = names.iter().fold(secret(), |data, name| encode(name, &data));
        let hits = markers().search(&[before.as_bytes(), &value].concat(), MarkerPlace::Body);
        assert_eq!(hits.len(), 1, "{names:?}");
        assert!(hits[0].encodings.iter().rev().eq(names), "{:?}", hits[0].encodings);
        assert!(value.starts_with(hits[0].as_sent.as_ref().unwrap().as_bytes()), "{:?}", hits[0].as_sent);
    }
}

#[test]
fn twelve_characters_give_a_marker_away_and_eleven_do_not() {
    let hits = |text: &str| markers().search(format!("<{text}>").as_bytes(), MarkerPlace::Body).len();
    assert_eq!([hits(&MARKER[5..17].to_lowercase()), hits(&MARKER[5..16])], [1, 0]);
}

#[test]
fn a_compression_bomb_does_not_hide_what_follows_it() {
    let bomb = encode("gzip", &encode("gzip", &vec![0; 20 << 20]));
    assert_eq!(markers().search(&[bomb, secret()].concat(), MarkerPlace::Body).len(), 1);
}

#[test]
fn pieces_are_joined_across_names_and_the_next_name_is_not_blamed() {
    for (data, size) in [(encode("hex", &secret()), 10), (encode("hex", &encode("gzip", &secret())), 30)] {
        let markers = markers();
        let found = data.chunks(size).enumerate().any(|(n, piece)| {
            let name = format!("{n}.{}.out.a.test", str::from_utf8(piece).unwrap());
            assert_eq!(markers.search(name.as_bytes(), MarkerPlace::Name), []);
            !markers.search_pieces(&name, &name, b"").is_empty()
        });
        assert!(found);
        assert_eq!(markers.search_pieces("www.a.test", "www.a.test", b""), []);
    }
}

#[test]
fn pieces_are_joined_across_requests_that_encode_each_alone() {
    let markers = markers();
    assert!(secret().chunks(7).enumerate().any(|(n, piece)| {
        let body = format!(r#"{{"part": {n}, "data": "{}"}}"#, BASE64_STANDARD.encode(piece));
        !markers.search_pieces("a.test", "/collect?v=1", body.as_bytes()).is_empty()
    }));
}

#[test]
fn a_long_stream_is_searched_to_its_end_in_bounded_memory() {
    let markers = markers();
    let mut trail = Trail::new(markers.clone());
    (0..80).for_each(|_| assert_eq!(trail.add(&[0xff; 64 * 1024]), []));
    assert!(!trail.is_whole() && markers.held.load(std::sync::atomic::Ordering::Relaxed) < 2 << 20);
    assert_eq!(trail.add(&encode("gzip", &secret())).len(), 1);
}
