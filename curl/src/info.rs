//! `curl_getinfo`

use std::cell::RefCell;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tine_http::response::Head;
use tine_http::url::Url;
use tine_runtime::{Arr, Context, Obj, Result, Str, Value};

use crate::constants::*;
use crate::handle::{Handle, state_of};
use crate::plan::Plan;

#[derive(Default)]
pub(crate) struct Info {
    start: Option<Instant>,
    url: Option<Url>,
    method: Option<Vec<u8>>,
    request: Option<Vec<u8>>,
    request_size: usize,
    status: u16,
    http_version: i64,
    header_size: usize,
    content_type: Option<Vec<u8>>,
    redirect_url: Option<String>,
    sent: Option<u64>,
    answered: Duration,
    pub content_length: Option<u64>,
    pub received: u64,
    pub redirections: u64,
    pub connections: i64,
    pub error_number: i32,
    pub ends: [Option<SocketAddr>; 2],
    pub resolved: Duration,
    pub connected: Duration,
    pub secured: Duration,
    pub ready: Duration,
    pub redirected: Duration,
    pub total: Duration,
}

/// The keys of the whole array, in PHP's order.
#[rustfmt::skip]
const KEYS: [(&str, i64); 38] = [
    ("url", CURLINFO_EFFECTIVE_URL), ("content_type", CURLINFO_CONTENT_TYPE), ("http_code", CURLINFO_HTTP_CODE),
    ("header_size", CURLINFO_HEADER_SIZE), ("request_size", CURLINFO_REQUEST_SIZE), ("filetime", CURLINFO_FILETIME),
    ("ssl_verify_result", CURLINFO_SSL_VERIFYRESULT), ("redirect_count", CURLINFO_REDIRECT_COUNT),
    ("total_time", CURLINFO_TOTAL_TIME), ("namelookup_time", CURLINFO_NAMELOOKUP_TIME),
    ("connect_time", CURLINFO_CONNECT_TIME), ("pretransfer_time", CURLINFO_PRETRANSFER_TIME),
    ("size_upload", CURLINFO_SIZE_UPLOAD), ("size_download", CURLINFO_SIZE_DOWNLOAD),
    ("speed_download", CURLINFO_SPEED_DOWNLOAD), ("speed_upload", CURLINFO_SPEED_UPLOAD),
    ("download_content_length", CURLINFO_CONTENT_LENGTH_DOWNLOAD), ("upload_content_length", CURLINFO_CONTENT_LENGTH_UPLOAD),
    ("starttransfer_time", CURLINFO_STARTTRANSFER_TIME), ("redirect_time", CURLINFO_REDIRECT_TIME),
    ("redirect_url", CURLINFO_REDIRECT_URL), ("primary_ip", CURLINFO_PRIMARY_IP), ("primary_port", CURLINFO_PRIMARY_PORT),
    ("local_ip", CURLINFO_LOCAL_IP), ("local_port", CURLINFO_LOCAL_PORT), ("http_version", CURLINFO_HTTP_VERSION),
    ("protocol", CURLINFO_PROTOCOL), ("ssl_verifyresult", CURLINFO_SSL_VERIFYRESULT), ("scheme", CURLINFO_SCHEME),
    ("appconnect_time_us", CURLINFO_APPCONNECT_TIME_T), ("connect_time_us", CURLINFO_CONNECT_TIME_T),
    ("namelookup_time_us", CURLINFO_NAMELOOKUP_TIME_T), ("pretransfer_time_us", CURLINFO_PRETRANSFER_TIME_T),
    ("redirect_time_us", CURLINFO_REDIRECT_TIME_T), ("starttransfer_time_us", CURLINFO_STARTTRANSFER_TIME_T),
    ("total_time_us", CURLINFO_TOTAL_TIME_T), ("request_header", CURLINFO_HEADER_OUT),
    ("effective_method", CURLINFO_EFFECTIVE_METHOD),
];

/// The bits of an option's number that say its type: a float, rather than an int of bytes or microseconds.
const FLOAT_TYPE: i64 = 3;

impl Info {
    pub fn starting() -> Info {
        Info { start: Some(Instant::now()), ..Info::default() }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.map_or(Duration::ZERO, |start| start.elapsed())
    }

    /// Records that a point has been reached now.
    pub fn mark(info: &RefCell<Info>, point: fn(&mut Info) -> &mut Duration) {
        let info = &mut *info.borrow_mut();
        *point(info) = info.elapsed();
    }

    pub fn note_request(&mut self, plan: &Plan, method: &[u8], head: &[u8]) {
        (self.url, self.method, self.content_length) = (Some(plan.url.clone()), Some(method.to_vec()), None);
        self.request = plan.keeps_request.then(|| head.to_vec());
        self.request_size += head.len() + plan.body.len();
    }

    pub fn note_response(&mut self, head: &Head, redirection: Option<&Url>, sent: usize) {
        (self.status, self.content_length, self.answered) = (head.status, head.content_length, self.elapsed());
        self.http_version = if head.is_http10 { CURL_HTTP_VERSION_1_0 } else { CURL_HTTP_VERSION_1_1 };
        self.header_size += head.raw.len();
        self.content_type = head.headers.get("Content-Type").map(Vec::from);
        self.redirect_url = redirection.map(Url::to_string);
        self.sent = Some(sent as u64).filter(|&sent| sent > 0);
    }

    /// What a progress callback is told.
    pub fn progress(&self) -> [i64; 4] {
        [self.content_length, Some(self.received), self.sent, self.sent].map(|count| count.unwrap_or(0) as i64)
    }

    fn get(&self, handle: &Handle, option: i64) -> Option<Value> {
        let is_float = option >> 20 == FLOAT_TYPE;
        let time = |time: Duration| {
            if is_float { (time.as_micros() as f64 / 1e6).into() } else { Value::int(time.as_micros() as i64) }
        };
        let size = |size: Option<u64>| match size.map_or(-1, |size| size as i64) {
            size if is_float => Value::from(size as f64),
            size => Value::int(size),
        };
        let speed = |count: u64| size(Some((count as f64 / self.total.as_secs_f64().max(1e-6)) as u64));
        let text = |text: Option<&[u8]>| Value::or_false(text.map(Str::new));
        let address =
            |end: usize| Value::from(Str::from(self.ends[end].map(|it| it.ip().to_string()).unwrap_or_default()));
        let port = |end: usize| Value::int(self.ends[end].map_or(0, |it| it.port().into()));
        let settings = handle.settings.borrow();
        Some(match option {
            CURLINFO_EFFECTIVE_URL => match &self.url {
                Some(url) => Str::from(url.to_string()).into(),
                None => settings.text(CURLOPT_URL).unwrap_or_default().into(),
            },
            CURLINFO_EFFECTIVE_METHOD => self.method.as_deref().unwrap_or(b"GET").into(),
            CURLINFO_CONTENT_TYPE => text(self.content_type.as_deref()),
            CURLINFO_REDIRECT_URL => text(self.redirect_url.as_deref().map(str::as_bytes)),
            CURLINFO_HEADER_OUT => text(self.request.as_deref()),
            CURLINFO_SCHEME => Value::or_false(self.url.as_ref().map(|url| Str::from(url.scheme().to_uppercase()))),
            CURLINFO_PROTOCOL => {
                Value::int(self.url.as_ref().map_or(0, |url| CURLPROTO_HTTP << i64::from(url.is_secure)))
            }
            CURLINFO_PRIVATE => settings.get(CURLOPT_PRIVATE).cloned().unwrap_or(Value::FALSE),
            CURLINFO_HTTP_CODE => Value::int(self.status.into()),
            CURLINFO_HTTP_VERSION => self.http_version.into(),
            CURLINFO_HEADER_SIZE => self.header_size.into(),
            CURLINFO_REQUEST_SIZE => self.request_size.into(),
            CURLINFO_FILETIME => Value::int(-1),
            CURLINFO_SSL_VERIFYRESULT => Value::int((handle.failure.borrow().code == CURLE_SSL_CACERT).into()),
            CURLINFO_REDIRECT_COUNT => size(Some(self.redirections)),
            CURLINFO_NUM_CONNECTS => self.connections.into(),
            CURLINFO_OS_ERRNO => Value::int(self.error_number.into()),
            CURLINFO_PRIMARY_IP => address(0),
            CURLINFO_PRIMARY_PORT => port(0),
            CURLINFO_LOCAL_IP => address(1),
            CURLINFO_LOCAL_PORT => port(1),
            CURLINFO_TOTAL_TIME | CURLINFO_TOTAL_TIME_T => time(self.total),
            CURLINFO_NAMELOOKUP_TIME | CURLINFO_NAMELOOKUP_TIME_T => time(self.resolved),
            CURLINFO_CONNECT_TIME | CURLINFO_CONNECT_TIME_T => time(self.connected),
            CURLINFO_APPCONNECT_TIME | CURLINFO_APPCONNECT_TIME_T => time(self.secured),
            CURLINFO_PRETRANSFER_TIME | CURLINFO_PRETRANSFER_TIME_T => time(self.ready),
            CURLINFO_STARTTRANSFER_TIME | CURLINFO_STARTTRANSFER_TIME_T => time(self.answered),
            CURLINFO_REDIRECT_TIME | CURLINFO_REDIRECT_TIME_T => time(self.redirected),
            CURLINFO_SIZE_UPLOAD | CURLINFO_SIZE_UPLOAD_T => size(self.sent.or(Some(0))),
            CURLINFO_SIZE_DOWNLOAD | CURLINFO_SIZE_DOWNLOAD_T => size(Some(self.received)),
            CURLINFO_SPEED_UPLOAD | CURLINFO_SPEED_UPLOAD_T => speed(self.sent.unwrap_or(0)),
            CURLINFO_SPEED_DOWNLOAD | CURLINFO_SPEED_DOWNLOAD_T => speed(self.received),
            CURLINFO_CONTENT_LENGTH_UPLOAD | CURLINFO_CONTENT_LENGTH_UPLOAD_T => size(self.sent),
            CURLINFO_CONTENT_LENGTH_DOWNLOAD | CURLINFO_CONTENT_LENGTH_DOWNLOAD_T => size(self.content_length),
            _ => return None,
        })
    }
}

/// @php curl_getinfo(CurlHandle $handle, ?int $option = null): mixed
pub fn curl_getinfo(cx: &Context, handle: &Obj, option: Option<i64>) -> Result<Value> {
    let handle: &Handle = state_of(cx, handle)?;
    let info = handle.info.borrow().clone();
    if let Some(option) = option {
        let found = info.borrow().get(handle, option);
        return found.ok_or_else(|| tine_runtime::library::invalid(cx, 2, "is not a cURL option that Tine supports"));
    }
    let mut all = Arr::new();
    for (key, option) in KEYS {
        match (info.borrow().get(handle, option).filter(|value| !value.is_false()), option) {
            (Some(value), _) => all.put(key, value),
            (None, CURLINFO_HEADER_OUT) => {}
            (None, CURLINFO_CONTENT_TYPE) => all.put(key, Value::NULL),
            (None, _) => all.put(key, ""),
        }
    }
    Ok(all.into())
}
