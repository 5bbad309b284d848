//! A handle's options as plain data, with the request's body read.

use std::hash::BuildHasher;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use tine_connections::TlsOptions;
use tine_http::request::{Headers, basic};
use tine_http::url::{BadUrl, Url, split_scheme};
use tine_runtime::library::files::as_path;
use tine_runtime::library::files::handles::fread;
use tine_runtime::library::system::getenv;
use tine_runtime::{Arr, Context, Obj, Result, Str, Value};

use crate::constants::*;
use crate::failure::Failure;
use crate::form;
use crate::handle::{Settings, Verb};
use crate::route::Route;

type Planned<T> = std::result::Result<T, Failure>;

pub struct Plan {
    pub url: Url,
    pub verb: Verb,
    pub custom_method: Option<Vec<u8>>,
    pub is_http10: bool,
    /// What options add, in libcurl's order.
    pub implied: Headers,
    /// `CURLOPT_HTTPHEADER`
    pub given: Headers,
    pub body: Vec<u8>,
    pub content_type: Option<String>,
    pub route: Route,
    pub timeout: Option<Duration>,
    /// `None` if they are not followed.
    pub most_redirections: Option<u64>,
    pub keeps_post: i64,
    pub redirection_protocols: i64,
    pub trusts_redirections: bool,
    pub sets_referer: bool,
    pub fails_on_error: bool,
    pub decodes: bool,
    pub uses_cookies: bool,
    pub keeps_request: bool,
    pub largest_body: Option<u64>,
}

/// Refuses a URL that is malformed, or whose scheme is not among the `CURLPROTO_` bits.
pub fn allowed(url: std::result::Result<Url, BadUrl>, protocols: i64) -> Planned<Url> {
    let scheme = match url {
        Ok(url) if protocols & if url.is_secure { CURLPROTO_HTTPS } else { CURLPROTO_HTTP } != 0 => return Ok(url),
        Ok(url) => url.scheme().to_owned(),
        Err(BadUrl::Scheme(scheme)) => scheme,
        Err(BadUrl::Malformed) => return Err(Failure::plain(CURLE_URL_MALFORMAT)),
    };
    Err(Failure::new(CURLE_UNSUPPORTED_PROTOCOL, format!("Protocol \"{scheme}\" not supported or disabled in libcurl")))
}

fn parsed(text: &[u8]) -> std::result::Result<Url, BadUrl> {
    match split_scheme(text) {
        _ if text.contains(&b' ') => Err(BadUrl::Malformed),
        Some(_) => Url::parse(text),
        None => Url::parse(&[b"http://", text].concat()),
    }
}

pub fn url_in(settings: &Settings) -> Planned<Url> {
    let text = settings.text(CURLOPT_URL).ok_or_else(|| Failure::new(CURLE_URL_MALFORMAT, "No URL set!"))?;
    let mut url = allowed(parsed(text), settings.int(CURLOPT_PROTOCOLS).unwrap_or(CURLPROTO_ALL))?.normalized();
    url.port = settings.int(CURLOPT_PORT).filter(|&port| port != 0).map_or(url.port, |port| port as u16);
    Ok(url)
}

fn lines(settings: &Settings, option: i64) -> impl Iterator<Item = &Str> {
    settings.get(option).and_then(Value::as_arr).into_iter().flat_map(Arr::values).filter_map(Value::as_str)
}

fn duration(settings: &Settings, option: i64) -> Option<Duration> {
    settings.int(option).filter(|&time| time > 0).map(|time| Duration::from_millis(time as u64))
}

impl Plan {
    /// `object` is the handle, for the callback that gives the body.
    pub fn new(cx: &Context, object: &Obj, settings: &Settings) -> Result<Planned<Plan>> {
        let mut plan = match Plan::without_upload(cx, settings) {
            Ok(plan) => plan,
            failed => return Ok(failed),
        };
        if plan.verb == Verb::Put || plan.verb == Verb::Post && settings.get(CURLOPT_POSTFIELDS).is_none() {
            match upload(cx, object, settings)? {
                Ok(body) => plan.body = body,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(plan))
    }

    fn without_upload(cx: &Context, settings: &Settings) -> Planned<Plan> {
        let url = url_in(settings)?;
        let (body, content_type) = match settings.get(CURLOPT_POSTFIELDS).and_then(Value::as_arr) {
            _ if settings.verb != Verb::Post => (Vec::new(), None),
            Some(parts) => {
                let boundary = format!("{:->24}{:016x}", "", std::hash::RandomState::new().hash_one(0));
                (form::encode(parts, &boundary)?, Some(format!("multipart/form-data; boundary={boundary}")))
            }
            None => {
                let fields = settings.text(CURLOPT_POSTFIELDS).unwrap_or_default();
                (fields.to_vec(), Some("application/x-www-form-urlencoded".to_owned()))
            }
        };
        let protocols = |option| settings.int(option).unwrap_or(CURLPROTO_ALL);
        Ok(Plan {
            url,
            verb: settings.verb,
            custom_method: settings.text(CURLOPT_CUSTOMREQUEST).filter(|method| !method.is_empty()).map(Vec::from),
            is_http10: settings.int(CURLOPT_HTTP_VERSION) == Some(CURL_HTTP_VERSION_1_0),
            implied: implied_headers(settings),
            given: Headers(lines(settings, CURLOPT_HTTPHEADER).map(|line| line.to_vec()).collect()),
            body,
            content_type,
            route: route(cx, settings)?,
            timeout: duration(settings, CURLOPT_TIMEOUT_MS),
            most_redirections: (settings.is_on(CURLOPT_FOLLOWLOCATION))
                .then(|| settings.int(CURLOPT_MAXREDIRS).unwrap_or(20) as u64),
            keeps_post: settings.int(CURLOPT_POSTREDIR).unwrap_or(0),
            redirection_protocols: protocols(CURLOPT_PROTOCOLS) & protocols(CURLOPT_REDIR_PROTOCOLS),
            trusts_redirections: settings.is_on(CURLOPT_UNRESTRICTED_AUTH),
            sets_referer: settings.is_on(CURLOPT_AUTOREFERER),
            fails_on_error: settings.is_on(CURLOPT_FAILONERROR),
            decodes: settings.get(CURLOPT_ENCODING).is_some(),
            uses_cookies: settings.get(CURLOPT_COOKIEFILE).or(settings.get(CURLOPT_COOKIEJAR)).is_some(),
            keeps_request: settings.is_on(CURLINFO_HEADER_OUT),
            largest_body: settings.int(CURLOPT_MAXFILESIZE).filter(|&size| size > 0).map(|size| size as u64),
        })
    }
}

fn upload(cx: &Context, object: &Obj, settings: &Settings) -> Result<Planned<Vec<u8>>> {
    let (callback, stream) = (settings.callback(CURLOPT_READFUNCTION), settings.get(CURLOPT_INFILE));
    let size = settings.int(CURLOPT_INFILESIZE).and_then(|size| usize::try_from(size).ok());
    let mut body = Vec::new();
    while size.is_none_or(|size| body.len() < size) {
        let wanted = size.map_or(usize::MAX, |size| size - body.len()).min(1 << 16);
        let piece = match (&callback, stream) {
            (Some(callback), _) => {
                callback.call(cx, [object.clone().into(), stream.cloned().unwrap_or(Value::NULL), wanted.into()])?
            }
            (None, Some(stream)) => fread(cx, stream, wanted as i64)?,
            (None, None) => break,
        };
        match piece.as_str().filter(|piece| !piece.is_empty()) {
            Some(piece) => body.extend_from_slice(&piece[..piece.len().min(wanted)]),
            None if piece.as_int().is_some_and(|code| code != 0) => {
                return Ok(Err(Failure::new(CURLE_ABORTED_BY_CALLBACK, "operation aborted by callback")));
            }
            None => break,
        }
    }
    Ok(match size.filter(|&size| body.len() < size) {
        Some(size) => {
            Err(Failure::new(CURLE_READ_ERROR, format!("The upload ended after {} of {size} bytes", body.len())))
        }
        None => Ok(body),
    })
}

fn implied_headers(settings: &Settings) -> Headers {
    let text = |option| settings.text(option).filter(|text| !text.is_empty());
    let login = match (text(CURLOPT_USERNAME), text(CURLOPT_USERPWD)) {
        (Some(user), _) => Some([user, b":", text(CURLOPT_PASSWORD).unwrap_or_default()].concat()),
        (None, both) => both.map(|both| if both.contains(&b':') { both.to_vec() } else { [both, b":"].concat() }),
    };
    let authorization = match settings.int(CURLOPT_HTTPAUTH).unwrap_or(CURLAUTH_BASIC) {
        CURLAUTH_BASIC => login.map(|login| basic(&login).into_bytes()),
        CURLAUTH_BEARER => text(CURLOPT_XOAUTH2_BEARER).map(|token| [b"Bearer ", token].concat()),
        _ => None,
    };
    let range = text(CURLOPT_RANGE).map(|range| [b"bytes=", range].concat());
    let all = [
        ("Authorization", authorization.as_deref()),
        ("Range", range.as_deref()),
        ("User-Agent", text(CURLOPT_USERAGENT)),
        ("Accept", Some(b"*/*")),
        ("Accept-Encoding", settings.get(CURLOPT_ENCODING).map(|_| text(CURLOPT_ENCODING).unwrap_or(b"deflate, gzip"))),
        ("Referer", text(CURLOPT_REFERER)),
        ("Cookie", text(CURLOPT_COOKIE)),
    ];
    let mut headers = Headers::default();
    all.into_iter().for_each(|(name, value)| _ = value.inspect(|value| headers.add(name, value)));
    headers
}

fn proxy(settings: &Settings, address: Option<Str>) -> Planned<Option<Url>> {
    let Some(address) = address.filter(|address| !address.is_empty()) else { return Ok(None) };
    let unsupported = || Failure::new(CURLE_COULDNT_RESOLVE_PROXY, "The proxy must be of the form http://host:port");
    let mut proxy = parsed(&address).ok().filter(|proxy| !proxy.is_secure).ok_or_else(unsupported)?;
    if proxy.port == 80 && !address.lossy().contains(":80") {
        proxy.port = settings.int(CURLOPT_PROXYPORT).filter(|&port| port != 0).unwrap_or(1080) as u16;
    }
    proxy.credentials =
        settings.text(CURLOPT_PROXYUSERPWD).map(|it| String::from_utf8_lossy(it).into()).or(proxy.credentials);
    Ok(Some(proxy))
}

/// `host:port:address,...`
fn pinned(line: &Str) -> Planned<(String, u16, Vec<IpAddr>)> {
    let read = |line: &str| {
        let (host, rest) = line.trim_start_matches('+').split_once(':')?;
        let (port, addresses) = rest.split_once(':')?;
        let addresses = addresses.split(',').map(|address| address.trim_matches(['[', ']']).parse().ok());
        Some((host.to_owned(), port.parse().ok()?, addresses.collect::<Option<_>>()?))
    };
    read(&line.lossy()).ok_or_else(|| {
        Failure::new(CURLE_BAD_FUNCTION_ARGUMENT, format!("Couldn't parse CURLOPT_RESOLVE entry '{line}'"))
    })
}

fn route(cx: &Context, settings: &Settings) -> Planned<Route> {
    let path = |option| settings.text(option).filter(|path| !path.is_empty()).map(|path| PathBuf::from(as_path(path)));
    // HTTP_PROXY is left out, as by libcurl: under CGI, a client's Proxy header sets it.
    let setting = |option, variables: &[&str]| {
        let variable = |&name: &&str| getenv(cx, Some(&name.into()), true).into_str().ok();
        settings.text(option).map(Str::new).or_else(|| variables.iter().find_map(variable))
    };
    let versions = settings.int(CURLOPT_SSLVERSION).unwrap_or(0);
    Ok(Route {
        tls: TlsOptions {
            accept_any_certificate: settings.int(CURLOPT_SSL_VERIFYPEER) == Some(0),
            accept_any_name: settings.int(CURLOPT_SSL_VERIFYHOST) == Some(0),
            authority_file: path(CURLOPT_CAINFO),
            authority_folder: path(CURLOPT_CAPATH),
            certificate_file: path(CURLOPT_SSLCERT),
            key_file: path(CURLOPT_SSLKEY),
            without_tls12: versions & 0xffff == CURL_SSLVERSION_TLSv1_3,
            without_tls13: versions & !0xffff == CURL_SSLVERSION_MAX_TLSv1_2,
            ..TlsOptions::default()
        },
        socket_path: path(CURLOPT_UNIX_SOCKET_PATH),
        proxies: [
            proxy(settings, setting(CURLOPT_PROXY, &["http_proxy", "all_proxy", "ALL_PROXY"])),
            proxy(settings, setting(CURLOPT_PROXY, &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"])),
        ],
        unproxied: setting(CURLOPT_NOPROXY, &["no_proxy", "NO_PROXY"]).unwrap_or_default().lossy().into_owned(),
        pinned: lines(settings, CURLOPT_RESOLVE)
            .filter(|line| !line.starts_with(b"-"))
            .map(pinned)
            .collect::<Planned<_>>()?,
        family: settings.int(CURLOPT_IPRESOLVE).unwrap_or(0),
        timeout: duration(settings, CURLOPT_CONNECTTIMEOUT_MS).unwrap_or(Duration::from_secs(300)),
        keeps_alive: settings.is_on(CURLOPT_TCP_KEEPALIVE),
        delays: settings.int(CURLOPT_TCP_NODELAY) == Some(0),
        is_fresh: settings.is_on(CURLOPT_FRESH_CONNECT),
        is_single_use: settings.is_on(CURLOPT_FORBID_REUSE),
    })
}
