//! Follows a program's downloads. The gateway makes a request of its own, which takes only the URL from the program's.

mod gate;
mod git;

use belljar_markers::{MarkerSearch, Markers};
use belljar_model::{Attempt, AttemptResult, MarkerPlace, domain};
use http_body_util::BodyExt;
use hyper::{
    Method, Request, Response,
    header::{self, HeaderName, HeaderValue},
    http::request::Parts,
};

pub use self::gate::DownloadGate;
use self::git::UploadPack;
use crate::{
    connection::Connection,
    exchange::Exchange,
    http::{Body, RawTarget, RequestBody, USER_AGENT, full_body, headers, target},
};

/// The longest path and query. Signed links to release files take about a quarter of this.
const MAX_TARGET_BYTES: usize = 4096;
pub const LIST_REFS: &str = "/info/refs?service=git-upload-pack";
const UPLOAD_PACK: &str = "/git-upload-pack";
const GIT_PROTOCOL: HeaderName = HeaderName::from_static("git-protocol");
/// Some hosts speak git's protocol only to a client whose name begins like this.
const GIT_USER_AGENT: &str = concat!("git/2 (belljar/", env!("CARGO_PKG_VERSION"), ")");

pub fn followed() -> Attempt {
    Attempt::because(AttemptResult::Allowed, "A followed download. Only its URL was passed on.")
}

fn not_followed(cause: &str) -> Attempt {
    Attempt::because(AttemptResult::Faked, format!("It was not followed as a download, because {cause}."))
}

/// Whether a request only asks for something. `could_download` means a GET or HEAD with no body and no upgrade.
pub fn is_download(head: &Parts, could_download: bool) -> bool {
    let (path, query) = target(head).split_once('?').unwrap_or((target(head), ""));
    // Some frameworks take `_method` for the real method.
    let writes = url::form_urlencoded::parse(query.as_bytes())
        .any(|(key, value)| key == "_method" || value == "git-receive-pack");
    let is_fetch = head.method == Method::POST && path.ends_with(UPLOAD_PACK) && query.is_empty();
    (could_download || is_fetch)
        && !writes
        && !headers::wants_websocket(&head.headers)
        && head.extensions.get::<RawTarget>().is_none()
}

/// The request that goes out in place of the program's.
pub struct OwnRequest {
    pub request: Request<Body>,
    /// The git repository whose branches and tags the answer will list, if it will.
    pub lists: Option<String>,
}

/// Searches the URL of a request that [`is_download`], and makes the gateway's own. Nothing leaves yet.
pub async fn rebuild(
    connection: &Connection,
    head: &Parts,
    body: &mut RequestBody,
    exchange: &Exchange,
) -> Result<OwnRequest, Attempt> {
    let (gate, host, target) = (&connection.gateway.downloads, &connection.peer.host, target(head));
    if target.len() > MAX_TARGET_BYTES {
        return Err(not_followed("its URL is too long"));
    }
    exchange.add_search(search_split(&connection.gateway.log.markers, host, target));
    let repository = |ending: &str| Some(format!("{host}{}", target.strip_suffix(ending)?));

    let mut own = Request::builder().method(head.method.clone()).uri(target).header(header::ACCEPT, "*/*");
    let (mut sent, mut lists) = (Vec::new(), repository(LIST_REFS));
    let mut is_version_2 = headers::value(&head.headers, &GIT_PROTOCOL) == "version=2";
    if head.method == Method::POST {
        let is_gzip = headers::value(&head.headers, &header::CONTENT_ENCODING) == "gzip";
        let asked = body.whole(git::MAX_BODY_BYTES).await.and_then(|body| UploadPack::parse(body, is_gzip));
        let asked = asked.ok_or_else(|| not_followed("it is not a plain fetch of git's"))?;
        let repository = repository(UPLOAD_PACK).filter(|repository| gate.has_listed(repository));
        let repository = repository.ok_or_else(|| not_followed("its host listed no such git repository"))?;
        // Any other name would be data of the program's own choosing.
        if !gate.has_objects(&asked.wants) {
            return Err(not_followed("it asks git for objects that the host did not list"));
        }
        (sent, is_version_2) = (asked.to_bytes(), asked.is_version_2());
        lists = asked.lists_refs().then_some(repository);
        own = own.header(header::CONTENT_TYPE, "application/x-git-upload-pack-request");
    }
    let is_git = lists.is_some() || head.method == Method::POST;
    if is_git && is_version_2 {
        own = own.header(GIT_PROTOCOL, HeaderValue::from_static("version=2"));
    }
    if !gate.spend(host.len() + target.len()) {
        return Err(not_followed("this run has sent as many URLs as it may"));
    }
    let own = own.header(header::USER_AGENT, if is_git { GIT_USER_AGENT } else { USER_AGENT });
    let request = own.body(full_body(sent)).map_err(|_| not_followed("its URL is not valid"))?;
    Ok(OwnRequest { request, lists })
}

/// Passes on an answer. If it lists the branches and tags of `repository`, their commits are noted.
pub fn note_listing(
    connection: &Connection,
    repository: Option<String>,
    response: Response<Body>,
) -> Response<Body> {
    let kind = headers::value(response.headers(), &header::CONTENT_TYPE);
    let is_listing = response.status().is_success() && kind.starts_with("application/x-git-upload-pack-");
    let Some(repository) = repository.filter(|_| is_listing) else { return response };
    let (gate, mut names) = (connection.gateway.downloads.clone(), git::ObjectNames::default());
    gate.add_repository(repository);
    response.map(|body| {
        let noting = body.map_frame(move |frame| {
            frame.data_ref().into_iter().for_each(|data| gate.add_objects(names.read(data)));
            frame
        });
        noting.boxed_unsync()
    })
}

/// Searches for a marker that is spread over the parts of a URL, or over the URLs of several domains.
fn search_split(markers: &Markers, host: &str, target: &str) -> MarkerSearch {
    let labels = host.strip_suffix(domain(host)).unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let values: String =
        query.split('&').map(|pair| pair.split_once('=').map_or(pair, |pair| pair.1)).collect();
    // This name puts all of a run's downloads in one series.
    let mut search = markers.search_pieces("downloads", &format!("/{labels}{target}"), &[]);
    for parts in [format!("{labels}{target}"), format!("{labels}{path}{values}"), format!("{labels}{values}")]
    {
        let decoded = percent_encoding::percent_decode_str(&parts);
        let joined: Vec<u8> = decoded.filter(u8::is_ascii_alphanumeric).collect();
        search.merge(markers.search(&joined, MarkerPlace::Url));
    }
    // Joined words can pass for compressed data by chance, and the URL as it stands has been searched whole.
    MarkerSearch { doubt: None, ..search }
}
