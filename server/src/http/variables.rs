//! The superglobals of an HTTP request, as PHP fills them behind nginx.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use tine_runtime::library::strings::encode::{base64_decode, rawurldecode};
use tine_runtime::{Arr, Context, Result, Str, php_str};

use super::exchange::Http;
use super::head::{Framing, items};
use crate::input::{self, Form, multipart};
use crate::request::{self, put, set_variable};

impl Http {
    pub(super) fn set_superglobals(&self, cx: &Context) -> Result<()> {
        let config = self.connection.worker.config;
        let (mut query, mut cookies, mut posted) =
            (Form::new(&config.input), Form::new(&config.input), Form::new(&config.input));
        query.add_pairs(self.head.query());
        self.head.all("cookie").for_each(|header| cookies.add_cookies(header));
        if let Some(boundary) = self.form_boundary() {
            multipart::read(&mut posted, &self.body.bytes, &boundary, &self.uploads);
        } else if self.is_post_of("application/x-www-form-urlencoded") {
            posted.add_pairs(&self.body.bytes);
        }
        if config.fills("_REQUEST") {
            let mut all = Arr::new();
            for letter in config.setting("request_order").bytes() {
                let source = b"GPC".iter().position(|known| *known == letter.to_ascii_uppercase());
                source.inspect(|&index| input::merge(&mut all, &[&query, &posted, &cookies][index].variables));
            }
            set_variable(cx, php_str!(b"_REQUEST"), all);
        }
        if config.fills("_SERVER") {
            set_variable(cx, php_str!(b"_SERVER"), self.server_variables(cx));
        }
        set_variable(cx, php_str!(b"_GET"), query.variables);
        set_variable(cx, php_str!(b"_POST"), posted.variables);
        set_variable(cx, php_str!(b"_COOKIE"), cookies.variables);
        set_variable(cx, php_str!(b"_FILES"), posted.files);
        [query.problem, cookies.problem, posted.problem].into_iter().flatten().try_for_each(|problem| cx.warn(problem))
    }

    fn is_post_of(&self, kind: &str) -> bool {
        let given = || self.head.header("content-type")?.split(|byte| b";, ".contains(byte)).next();
        self.head.method() == b"POST" && given().is_some_and(|given| given.eq_ignore_ascii_case(kind.as_bytes()))
    }

    pub(super) fn form_boundary(&self) -> Option<Vec<u8>> {
        multipart::boundary(self.is_post_of("multipart/form-data").then(|| self.head.header("content-type"))??)
    }

    fn is_trusted(&self, ip: IpAddr) -> bool {
        self.connection.worker.config.trusted_proxies.iter().any(|subnet| subnet.contains(ip))
    }

    /// A Unix socket counts as loopback.
    fn comes_from_proxy(&self) -> bool {
        self.is_trusted(self.connection.ends.as_ref().map_or(Ipv4Addr::LOCALHOST.into(), |[peer, _]| peer.address.ip()))
    }

    /// The last address on the way here that is not a trusted proxy's. What comes before that may be made up.
    pub(super) fn client(&self) -> Cow<'_, str> {
        let mut client = None;
        for hop in self.head.all("x-forwarded-for").flat_map(items).rev().take_while(|_| self.comes_from_proxy()) {
            let hop = String::from_utf8_lossy(hop);
            let Ok(ip) = hop.parse().or_else(|_| hop.parse().map(|address: SocketAddr| address.ip())) else { break };
            client = Some(ip.to_canonical());
            if !self.is_trusted(ip) {
                break;
            }
        }
        let peer = self.connection.ends.as_ref().map_or("unix:", |[peer, _]| &peer.ip);
        client.map_or(peer.into(), |ip| ip.to_string().into())
    }

    fn is_secure(&self) -> bool {
        let scheme = || self.head.all("x-forwarded-proto").flat_map(items).next_back();
        self.comes_from_proxy() && scheme().is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"https"))
    }

    fn server_variables(&self, cx: &Context) -> Arr {
        let (head, mut server) = (&self.head, request::server_variables(cx));
        let mut set = |name: &Str, value: Str| put(&mut server, name, value);
        let script = request::script_path(cx);
        let (folder, file) = script.split_at(memchr::memrchr(b'/', script).unwrap_or(0));
        // KPHP has no files behind its paths, and programs route by these.
        let name = if cx.program().kphp { rawurldecode(&head.path().into()) } else { file.into() };
        set(php_str!(b"DOCUMENT_ROOT"), folder.into());
        set(php_str!(b"SCRIPT_NAME"), name.clone());
        set(php_str!(b"DOCUMENT_URI"), name.clone());
        set(php_str!(b"PHP_SELF"), name);
        set(php_str!(b"GATEWAY_INTERFACE"), php_str!(b"CGI/1.1").clone());
        set(
            php_str!(b"SERVER_PROTOCOL"),
            if head.is_old { php_str!(b"HTTP/1.0") } else { php_str!(b"HTTP/1.1") }.clone(),
        );
        set(php_str!(b"REQUEST_METHOD"), head.method().into());
        set(php_str!(b"REQUEST_URI"), head.target().into());
        set(php_str!(b"QUERY_STRING"), head.query().into());
        set(php_str!(b"CONTENT_TYPE"), head.header("content-type").unwrap_or_default().into());
        let length = if head.framing == Framing::None { Str::empty() } else { (self.body.bytes.len() as i64).into() };
        set(php_str!(b"CONTENT_LENGTH"), length);
        let (is_secure, (host, port)) = (self.is_secure(), split_host(head.host()));
        set(php_str!(b"REQUEST_SCHEME"), if is_secure { php_str!(b"https") } else { php_str!(b"http") }.clone());
        set(php_str!(b"REMOTE_ADDR"), self.client().as_bytes().into());
        let (peer_port, own_ip, own_port) =
            self.connection.ends.as_ref().map_or(("", "", ""), |[peer, own]| (&peer.port, &own.ip, &own.port));
        let usual_port: &[u8] = if is_secure { b"443" } else { b"80" };
        set(php_str!(b"REMOTE_PORT"), peer_port.into());
        set(php_str!(b"SERVER_ADDR"), own_ip.into());
        set(
            php_str!(b"SERVER_PORT"),
            if self.comes_from_proxy() { port.unwrap_or(usual_port) } else { own_port.as_bytes() }.into(),
        );
        set(php_str!(b"SERVER_NAME"), host.into());
        set(php_str!(b"HTTP_HOST"), head.host().into());
        if is_secure {
            set(php_str!(b"HTTPS"), php_str!(b"on").clone());
        }
        if cx.program().kphp {
            set(php_str!(b"SCRIPT_URL"), head.path().into());
        }
        self.add_credentials(&mut server);
        self.add_headers(&mut server);
        server
    }

    fn add_credentials(&self, server: &mut Arr) {
        let Some((scheme, rest)) = self.head.header("authorization").map(|header| input::cut(header, b' ')) else {
            return;
        };
        if scheme.eq_ignore_ascii_case(b"digest") {
            server.put("PHP_AUTH_DIGEST", rest.unwrap_or_default());
        } else if scheme.eq_ignore_ascii_case(b"basic")
            && let Some(pair) = base64_decode(&rest.unwrap_or_default().into(), false).as_str()
            && let (user, Some(password)) = input::cut(pair, b':')
        {
            server.put("PHP_AUTH_USER", user);
            server.put("PHP_AUTH_PW", password);
        }
    }

    fn add_headers(&self, server: &mut Arr) {
        for (name, value) in self.head.headers() {
            // `X_User` could pass for `X-User`, and `HTTP_PROXY` for the variable of the environment.
            let is_plain = name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
            if !is_plain || name.eq_ignore_ascii_case(b"proxy") || name.eq_ignore_ascii_case(b"host") {
                continue;
            }
            let mut key = Str::with_capacity(5 + name.len());
            key.append(b"HTTP_");
            name.iter().for_each(|&byte| key.push(if byte == b'-' { b'_' } else { byte.to_ascii_uppercase() }));
            join_header(server, &key, name, value);
        }
    }

    /// `getallheaders()`.
    pub fn all_headers(&self) -> Arr {
        let mut headers = Arr::new();
        for (name, value) in self.head.headers() {
            let mut key = name.to_ascii_lowercase();
            key.split_mut(|byte| *byte == b'-').filter_map(<[u8]>::first_mut).for_each(u8::make_ascii_uppercase);
            join_header(&mut headers, &key[..].into(), name, value);
        }
        headers
    }
}

fn join_header(headers: &mut Arr, key: &Str, name: &[u8], value: &[u8]) {
    let slot = headers.slot_str(key);
    let separator = if name.eq_ignore_ascii_case(b"cookie") { b"; " } else { b", " };
    *slot = slot
        .as_str()
        .map_or_else(|| Str::new(value), |earlier| Str::new(&[&earlier[..], separator, value].concat()))
        .into();
}

fn split_host(host: &[u8]) -> (&[u8], Option<&[u8]>) {
    let colon = memchr::memrchr(b':', host).filter(|&at| host[at + 1..].iter().all(u8::is_ascii_digit));
    colon.map_or((host, None), |at| (&host[..at], Some(&host[at + 1..])))
}
