//! Draws an SVG. It runs only in the confined decoder.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use resvg::{
    tiny_skia::{Pixmap, Transform},
    usvg::{Error, FontResolver, ImageHrefResolver, Options, Tree, fontdb::Database, roxmltree},
};

use super::answer::{Picture, Refusal, fit};

/// A drawing gets more pixels than it asks for, so that it is sharp on a dense screen.
const SCALE: f32 = 2.0;
/// The sandbox has the system's fonts, and none of the user's.
const FONT_FOLDERS: [&str; 2] = ["/usr/share/fonts", "/usr/local/share/fonts"];
const FONT_MAKES: [&str; 3] = ["DejaVu", "Liberation", "Noto"];

pub fn draw(bytes: &[u8]) -> Result<Picture, Refusal> {
    let text = String::from_utf8_lossy(bytes);
    if !text.contains("<svg") && !text.contains(":svg") {
        return Err(Refusal::UnknownFormat);
    }
    let is_partial = AtomicBool::new(false);
    let tree = Tree::from_str(&text, &options(&is_partial)).map_err(|error| match error {
        Error::ParsingFailed(roxmltree::Error::NodesLimitReached) => Refusal::TooComplex,
        _ => Refusal::Damaged,
    })?;
    let full_size = [tree.size().width(), tree.size().height()];
    let [width, height] = fit(full_size, SCALE);
    let mut pixmap = Pixmap::new(width, height).ok_or(Refusal::Damaged)?;
    let scale = Transform::from_scale(width as f32 / full_size[0], height as f32 / full_size[1]);
    resvg::render(&tree, scale, &mut pixmap.as_mut());
    Ok(Picture {
        is_partial: is_partial.load(Relaxed),
        full_size: full_size.map(|side| (side.round() as u32).max(1)),
        size: [width, height],
        rgba: pixmap.take_demultiplied(),
    })
}

/// Loads no other file but the fonts, and those only for text. Whatever is left undrawn sets `is_partial`.
fn options(is_partial: &AtomicBool) -> Options<'_> {
    let select_font = FontResolver::default_font_selector();
    Options {
        image_href_resolver: ImageHrefResolver {
            resolve_data: ImageHrefResolver::default_data_resolver(),
            resolve_string: Box::new(move |_, _| {
                is_partial.store(true, Relaxed);
                None
            }),
        },
        font_resolver: FontResolver {
            select_font: Box::new(move |font, fonts| {
                if fonts.is_empty() {
                    load_fonts(Arc::make_mut(fonts));
                }
                let found = select_font(font, fonts).or_else(|| fonts.faces().next().map(|face| face.id));
                is_partial.fetch_or(found.is_none(), Relaxed);
                found
            }),
            select_fallback: FontResolver::default_fallback_selector(),
        },
        ..Options::default()
    }
}

fn load_fonts(fonts: &mut Database) {
    for folder in FONT_FOLDERS {
        fonts.load_fonts_dir(folder);
    }
    let installed = |styles: &[&str]| {
        let mut names =
            FONT_MAKES.iter().flat_map(|make| styles.iter().map(move |style| format!("{make} {style}")));
        let families = || fonts.faces().flat_map(|face| &face.families);
        names.find(|name| families().any(|(family, _)| family == name)).unwrap_or_default()
    };
    let (serif, sans, mono) =
        (installed(&["Serif", "Sans"]), installed(&["Sans"]), installed(&["Sans Mono", "Mono"]));
    fonts.set_serif_family(serif);
    fonts.set_sans_serif_family(sans);
    fonts.set_monospace_family(mono);
}
