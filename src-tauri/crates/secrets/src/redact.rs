//! Overwrites the project's real secrets with asterisks in what Belljar records and shows.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use belljar_markers::Markers;
use belljar_model::{
    Chunk, CodeReading, Detail, DroppedFile, MarkerPlace, NetworkAttempt, Report, SourceLine, Traffic,
};
use serde::{Serialize, de::DeserializeOwned};

use super::{ProjectSecrets, SecretMarkers, markers::WINDOW, values::is_random};

const LEFT_OUT: &str = "(Left out, because it holds a secret of the project's.)";

/// Overwrites the real values of one project's secrets.
pub struct Redactor {
    secret_markers: SecretMarkers,
    /// Finds the pieces of random values, and then the values that could be words.
    plain: AhoCorasick,
    pieces: usize,
    /// Finds the real values under an encoding.
    encoded: Markers,
    /// The exchanges that have carried an encoded value. The rest of such a body can't be decoded by itself.
    withheld: HashSet<u64>,
}

impl Redactor {
    /// None for a project with no secrets and no decoys of its own.
    pub fn new(all: &ProjectSecrets) -> Option<Self> {
        const LONG: usize = 200;
        let values = || all.distinct().map(|secret| &secret.value);
        let mut patterns: Vec<&[u8]> = Vec::new();
        for value in values().filter(|value| value.is_key || is_random(&value.text)) {
            for line in value.text.split('\n').map(str::as_bytes) {
                let step = if value.text.len() > LONG { WINDOW } else { 1 };
                patterns.extend(line.windows(WINDOW).step_by(step).chain(line.windows(WINDOW).next_back()));
            }
        }
        let pieces = patterns.len();
        patterns.extend(values().filter(|value| !value.is_key).map(|value| value.text.as_bytes()));
        let plain = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns);
        let secret_markers = SecretMarkers::new(all);
        (!all.is_empty() || !all.copies.is_empty()).then(|| Self {
            plain: plain.expect("the number and length of secrets are limited"),
            pieces,
            encoded: Markers::new(secret_markers.real_markers().collect()),
            secret_markers,
            withheld: HashSet::new(),
        })
    }

    /// Corrects the hits on the project's secrets in what a program sent. See [`SecretMarkers::classify`].
    pub fn classify_hits(&self, traffic: &mut Traffic) {
        self.secret_markers.classify(traffic);
    }

    /// Overwrites each value that is written plainly. A short value of letters alone could be a word, and is left where
    /// it is part of a longer name or of a path.
    fn mask(&self, bytes: &[u8]) -> Vec<u8> {
        let joins =
            |byte: Option<&u8>| byte.is_some_and(|c| c.is_ascii_alphanumeric() || b"/._-".contains(c));
        let mut masked = bytes.to_vec();
        for found in self.plain.find_overlapping_iter(bytes) {
            let is_alone = || !joins(bytes[..found.start()].last()) && !joins(bytes.get(found.end()));
            if found.pattern().as_usize() < self.pieces
                || found.len() >= WINDOW
                || is_alone()
                || !bytes[found.range()].iter().all(u8::is_ascii_alphabetic)
            {
                masked[found.range()].fill(b'*');
            }
        }
        masked
    }

    fn redact(&self, bytes: &[u8]) -> Vec<u8> {
        let has_secret = |bytes: &[u8]| !self.encoded.search(bytes, MarkerPlace::Body).hits.is_empty();
        let mut masked = self.mask(bytes);
        if !has_secret(&masked) {
            return masked;
        }
        let is_digit = |c: &u8| c.is_ascii_alphanumeric() || b"+/-_%".contains(c);
        masked.split_mut(|c| !is_digit(c)).filter(|run| run.len() >= WINDOW).for_each(|run| run.fill(b'*'));
        if str::from_utf8(&masked).is_err() || has_secret(&masked) { LEFT_OUT.into() } else { masked }
    }

    pub fn text(&self, text: &mut String) {
        *text = String::from_utf8_lossy(&self.redact(text.as_bytes())).into_owned();
    }

    fn chunk(&self, chunk: &mut Chunk) {
        *chunk = self.redact(chunk.as_bytes()).into();
    }

    /// Redacts every text in a value, and returns whether any had to be changed.
    pub fn all<T: Serialize + DeserializeOwned>(&self, value: &mut T) -> bool {
        let Ok(old) = serde_json::to_value(&*value) else { return false };
        let mut new = old.clone();
        self.json(&mut new);
        let is_changed = new != old;
        if is_changed && let Ok(new) = serde_json::from_value(new) {
            *value = new;
        }
        is_changed
    }

    fn json(&self, value: &mut serde_json::Value) {
        use serde_json::Value::{Array, Object, String};
        // These hold Belljar's own words, which a hostile project could declare to be its secrets.
        const FIXED: [&str; 11] = [
            "profile",
            "layers",
            "rule",
            "severity",
            "why",
            "kind",
            "method",
            "code",
            "trigger",
            "result",
            "fingerprint",
        ];
        match value {
            String(text) => self.text(text),
            Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Object(fields) => {
                let free = fields.iter_mut().filter(|(name, _)| !FIXED.contains(&name.as_str()));
                free.for_each(|(_, field)| self.json(field));
            }
            _ => {}
        }
    }

    /// Redacts what a reading quotes of the code. Belljar's own words are left, whatever a project calls its secrets.
    pub fn code(&self, code: &mut CodeReading) {
        for package in &mut code.packages {
            let places = package.places.iter_mut();
            let quoted = places.flat_map(|place| place.function.iter_mut().chain([&mut place.what]));
            quoted.chain(&mut package.install_scripts).for_each(|text| self.text(text));
        }
        code.urls.iter_mut().for_each(|url| self.text(url));
    }

    /// Redacts an event before it is recorded. The program's output is left as it is, since it is passed on byte for
    /// byte.
    pub fn event(&mut self, detail: &mut Detail) {
        match detail {
            Detail::Network(network) => self.network(network),
            Detail::Exec(exec) => {
                let paths = [&mut exec.path].into_iter().chain(&mut exec.target).chain(&mut exec.cwd);
                paths.chain(&mut exec.argv).for_each(|text| self.text(text));
            }
            // There can be a flood of these, so only those that plainly hold a secret are looked at closely.
            Detail::File(file) => {
                let paths = [&mut file.path].into_iter().chain(&mut file.target);
                paths.filter(|path| self.plain.is_match(path.as_str())).for_each(|path| self.text(path));
            }
            Detail::Dropped(file) if file.evaluated_by.is_some() => self.evaluated(file),
            Detail::Environment(read) => read.name.iter_mut().for_each(|name| self.text(name)),
            Detail::Finding(finding) => _ = self.all(finding),
            Detail::Notice(notice) => _ = self.all(notice),
            Detail::Stimulus(stimulus) => self.text(&mut stimulus.text),
            _ => {}
        }
    }

    fn evaluated(&self, file: &mut DroppedFile) {
        self.text(&mut file.path);
        file.evaluated_at.iter_mut().for_each(|source| self.source(source));
    }

    /// Redacts the line of an event, which the program can make up. It is looked at as a file's path is.
    pub fn source(&self, source: &mut SourceLine) {
        let names = [&mut source.file].into_iter().chain(&mut source.package);
        names.filter(|name| self.plain.is_match(name.as_str())).for_each(|name| self.text(name));
    }

    /// Redacts what [`Self::event`] leaves for the user's own use, and an export must not have.
    pub fn exported(&self, detail: &mut Detail) {
        match detail {
            Detail::Output(output) => self.chunk(&mut output.chunk),
            Detail::Change(change) => self.text(&mut change.path),
            Detail::Step(_) | Detail::StepEnd(_) | Detail::Question(_) | Detail::Dropped(_) => {
                _ = self.all(detail)
            }
            _ => {}
        }
    }

    fn network(&mut self, network: &mut NetworkAttempt) {
        const MAX_WITHHELD: usize = 100_000;
        let traffic = &mut *network.traffic;
        let is_withheld = traffic.exchange.is_some_and(|exchange| self.withheld.contains(&exchange));
        for hit in traffic.markers.iter_mut().flatten() {
            self.text(&mut hit.context);
            if self.secret_markers.is_real(hit) {
                (hit.marker, hit.as_sent) = ("*".repeat(hit.marker.len()), None);
                if hit.place == MarkerPlace::Body
                    && !hit.encodings.is_empty()
                    && self.withheld.len() < MAX_WITHHELD
                {
                    self.withheld.extend(traffic.exchange);
                }
            }
        }
        match &mut traffic.body {
            Some(body) if is_withheld => *body = Chunk::Text(LEFT_OUT.to_owned()),
            Some(body) => self.chunk(body),
            None => {}
        }
        // Each part goes by itself, so that a secret in a URL's path leaves its host readable.
        if let Some(url) = &mut traffic.url {
            let mut path = url.split_off(url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at + 1));
            [&mut *url, &mut path].into_iter().for_each(|part| self.text(part));
            url.push_str(&path);
        }
        let headers = traffic.headers.iter_mut().flatten().flat_map(|(name, value)| [name, value]);
        headers.chain(&mut traffic.method).chain(&mut network.host).for_each(|text| self.text(text));
    }

    /// Redacts the parts of a report that don't come from its events.
    pub fn report(&self, report: &mut Report) {
        self.all(&mut report.findings);
        for file in report.dropped_files.iter_mut().filter(|file| file.evaluated_by.is_some()) {
            self.evaluated(file);
        }
        self.all(&mut report.entry_points);
        self.code(&mut report.code);
        self.all(&mut report.notices);
        self.all(&mut report.obstacle);
        self.all(&mut report.error);
        self.all(&mut report.installation);
        for end in &mut report.passes {
            let own = end.pass.iter_mut().flat_map(|pass| [&mut pass.cause, &mut pass.condition]);
            own.chain([&mut end.label]).for_each(|text| self.text(text));
        }
        let sentences = report.doubts.iter_mut().chain(&mut report.advice);
        sentences.chain([&mut report.headline, &mut report.summary]).for_each(|text| self.text(text));
        if let Some(overview) = &mut report.overview {
            let groups = overview.outside_changes.iter_mut().chain(&mut overview.tool_folders);
            let scripts = overview.install_scripts.iter_mut();
            (groups.map(|group| &mut group.path))
                .chain(overview.hosts.iter_mut().map(|contacted| &mut contacted.host))
                .chain(scripts.flat_map(|ran| ran.scripts.iter_mut().chain([&mut ran.package])))
                .chain(&mut overview.not_looked_at)
                .for_each(|text| self.text(text));
        }
        // With part of it overwritten, an indicator would match nothing.
        report.indicators.retain_mut(|indicator| !self.all(&mut indicator.value));
        // An offer would send the secret out for real.
        report.offers.retain_mut(|offer| !self.all(offer));
    }
}
