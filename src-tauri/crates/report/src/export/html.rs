//! One page that loads nothing and runs nothing.
//!
//! The template escapes every text, and [`line`] or [`lines`] first makes its control and invisible characters inert.
//! Text from the run goes only between tags, never into an attribute.

use belljar_model::DiffLineKind;
use maud::{Markup, PreEscaped, html};

use super::document::{Block, Document, Span, line, lines, pieces, word};

const STYLE: &str = include_str!("report.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const JAR_OUTLINE: &str = "M33 100V61a31 31 0 0 1 62 0v39M25 103h78M64 21v1M49 68l11 9.5-11 9.5m18 0h12";

pub fn render(document: &Document) -> String {
    let (name, verdict) = (line(&document.name), line(&document.verdict));
    let page = html! {
        (PreEscaped("<!doctype html>\n"))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                meta name="format-detection" content="telephone=no, email=no, address=no";
                title { (verdict) ": " (name) ", " (document.time) " · Belljar" }
                style { "\n" (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.brand {
                        svg viewBox="16 10 96 104" aria-hidden="true" { path d=(JAR_OUTLINE) {} }
                        "Belljar report"
                    }
                    h1 { (name) ", " (document.time) }
                    @if let Some(ending) = &document.ending {
                        p { strong { (prose(ending)) } }
                    }
                    div class={ "verdict " (word(document.colour)) } {
                        strong { (verdict) }
                        p { (prose(&document.headline)) }
                    }
                    (blocks(&document.opening))
                    nav {
                        @for (index, (title, _)) in document.sections.iter().enumerate() {
                            a href={ "#s" (index) } { (title) }
                        }
                    }
                }
                main {
                    @for (index, (title, inside)) in document.sections.iter().enumerate() {
                        section id={ "s" (index) } { h2 { (title) } "\n" (blocks(inside)) }
                        "\n"
                    }
                }
                footer { (line(&document.footer)) }
            }
        }
        "\n"
    };
    page.into_string()
}

/// A sentence, with its commands set as code.
fn prose(text: &str) -> Markup {
    let text = line(text);
    html! {
        @for (is_code, piece) in pieces(&text) {
            @if is_code { code { (piece) } } @else { (piece) }
        }
    }
}

fn span(span: &Span) -> Markup {
    match span {
        Span::Text(words) => html! { span { (prose(words)) } },
        Span::Code(code) => html! { code { (line(code)) } },
        Span::Faint(words) => html! { small { (line(words)) } },
        Span::Chip(colour, label) => html! { b class={ "chip " (word(colour)) } { (line(label)) } },
    }
}

fn spans(spans: &[Span]) -> Markup {
    html! { @for one in spans { (span(one)) } }
}

fn blocks(blocks: &[Block]) -> Markup {
    html! { @for one in blocks { (block(one)) "\n" } }
}

fn block(block: &Block) -> Markup {
    match block {
        Block::Text(words) => html! { p { (prose(words)) } },
        Block::Aside(words) => html! { p.aside { (prose(words)) } },
        Block::List(items) => html! { ul { @for item in items { li { (prose(item)) } } } },
        Block::Facts(facts) => {
            html! { dl { @for (name, value) in facts { dt { (name) } dd { (span(value)) } } } }
        }
        Block::Table(heads, rows) => html! {
            table {
                thead { tr { @for head in *heads { th { (head) } } } }
                tbody { "\n" @for row in rows { tr { @for cell in row { td { (span(cell)) } } } "\n" } }
            }
        },
        Block::Chain(links) => html! {
            ol.chain { @for (kind, label) in links { li { span { small { (line(kind)) } code { (line(label)) } } } } }
        },
        // A parser drops the first line feed in a `pre`.
        Block::Lines(text) => html! { pre { "\n" (lines(text)) } },
        Block::Diff(diff) => html! {
            pre.diff {
                @for (kind, text) in diff {
                    @match kind {
                        Some(DiffLineKind::Added) => ins { "+ " (lines(text)) },
                        Some(DiffLineKind::Removed) => del { "- " (lines(text)) },
                        Some(DiffLineKind::Same) => span { "  " (lines(text)) },
                        None => small { "@ " (lines(text)) },
                    }
                }
            }
        },
        Block::Finding(colour, title, inside) => html! {
            article class=(word(colour)) { h3 { (spans(title)) } "\n" (blocks(inside)) }
        },
        Block::Item(title, inside) => html! { div.item { p.title { (spans(title)) } (blocks(inside)) } },
    }
}
