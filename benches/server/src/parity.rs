//! The same requests through nginx to a compiled server and to php-fpm.

use std::path::Path;
use std::{fs, io};

use crate::client::{Client, Response, request};
use crate::servers::{Backend, Process, find_program};

const QUERIES: &[&str] = &[
    "",
    "a=1&b=2&a=3",
    "a[]=1&a[]=2&a[x][y]=3&a[5]=4&a[]=5",
    "a.b=1&a+b=2&%20c=3&d[e.f]=4&g[=5&h]=6&i[j=7&k[l]m=8&[n]=9",
    "a=%zz&b=%&c=%4&d=%00x&e%00f=1&g=a+b%2Bc",
    "=1&&a&b=&c==&;d=1;e=2",
    "0=a&-1=b&01=c&9223372036854775807[]=d&a[9223372036854775807]=e&a[]=f",
    "a=1&a[]=2&b[]=1&b=2&c[+]=1&c[++]=2&d[][]=1&d[][]=2",
    "%D1%8F=%F0%9F%98%80&a%5Bb%5D=1&a[b][c=2&GLOBALS=1&this=2&a=b?c",
];

const COOKIES: &[&str] = &[
    "a=1; b=2; a=3",
    "a[x]=1; a[y]=2; c; =d; e=f=g;h=%41+b",
    "a%20b=1;  c.d=2; c_d=3; e=\"q\"",
    "..Host-a=1; __Host-b=2; _[Secure-c=3",
];

/// Parts of forms; a bar is a line's end.
const PARTS: &[&[&str]] = &[
    &["name=\"a\"||1", "name=\"b[x][]\"||two|lines", "name=b[x][]||", "name='c d'||--not the boundary"],
    &["name=\"f\"; filename=\"a.txt\"|Content-Type: text/plain; charset=x||contents|"],
    &[
        "name=\"f[]\"; filename=\"C:\\\\dir\\\\a;b.txt\"||1",
        "name=\"f[]\"; filename=\"\"||",
        "name=\"f[k][l]\"; filename=\"../b\\\"c\"||",
    ],
    &["name=\"MAX_FILE_SIZE\"||3", "name=\"small\"; filename=\"s\"||123", "name=\"large\"; filename=\"l\"||1234"],
    &["filename=\"nameless\"||1", "NAME=\"a.b c\"; FILENAME=x.y||2", "name=\"folded\";| filename=\"z\"||3"],
];

fn multipart(parts: impl IntoIterator<Item = String>, end: &str) -> String {
    let part = |part: String| format!("--edge|Content-Disposition: form-data; {part}|");
    let body = (parts.into_iter().map(part).collect::<String>() + end).replace('|', "\r\n");
    request("POST", "/?q=1", "Content-Type: multipart/form-data; boundary=\"edge\"\r\n", &body)
}

fn requests() -> Vec<String> {
    const FORM: &str = "Content-Type: application/x-www-form-urlencoded; charset=UTF-8\r\n";
    let (deep, many) =
        (format!("x=1&a{}=1", "[b]".repeat(65)), (0..1005).map(|n| format!("v{n}=&")).collect::<String>());
    let mut all = Vec::new();
    for query in QUERIES.iter().copied().chain([&*deep]) {
        all.extend([
            request("GET", &format!("/p%20q/r?{query}"), "", ""),
            request("POST", "/?a[q]=0&z=1", FORM, query),
        ]);
    }
    all.push(request("GET", &format!("/?{many}"), "", ""));
    all.extend(COOKIES.iter().map(|cookie| request("GET", "/", &format!("Cookie: {cookie}\r\n"), "")));
    all.extend(PARTS.iter().map(|parts| multipart(parts.iter().map(|part| part.to_string()), "--edge--|")));
    all.push(multipart((0..22).map(|n| format!("name=\"f{n}\"; filename=\"f\"||{n}")), "--edge--|"));
    all.push(multipart([format!("name=\"f\"; filename=\"big\"||{}", "x".repeat((2 << 20) + 1))], "--edge--|"));
    all.push(multipart(["name=\"f\"; filename=\"cut\"||abc".into()], ""));
    all.push(request("PUT", "/", FORM, "a=1"));
    all.push(request("POST", "/", "Content-Type: application/json\r\n", "{\"a\":1}"));
    all.push(
        request("POST", "/", &format!("{FORM}Transfer-Encoding: chunked\r\n"), "") + "2\r\na=\r\n1\r\n1\r\n0\r\n\r\n",
    );
    all.push(request("GET", "/", "Authorization: Basic dXNlcjpwYTpzcw==\r\nX-A: 1\r\nX_B: 2\r\nProxy: 3\r\n", ""));
    for path in ["redirect", "status", "empty", "cookies", "flush", "large", "throw", "exit"] {
        all.push(request("GET", &format!("/{path}"), "", ""));
    }
    all.extend([(); 4].map(|()| request("GET", "/session", "Cookie: PHPSESSID=abc123\r\n", "")));
    all
}

/// Leaves out what the transport decides, and the spaces within a type, which mean nothing.
fn essence(mut response: Response) -> Response {
    let transport = ["date", "content-length", "transfer-encoding"];
    response.headers.retain(|(name, _)| !transport.contains(&name.as_str()));
    response
        .headers
        .iter_mut()
        .filter(|(name, _)| name == "content-type")
        .for_each(|(_, kind)| kind.retain(|it| it != ' '));
    response.headers.sort_by(|a, b| a.0.cmp(&b.0));
    response
}

/// `server` runs pages/index.php. Gives how many requests were made and the differences, or `None` without the peers.
pub fn compare(server: &Process) -> io::Result<Option<(usize, Vec<String>)>> {
    let (Some(nginx), Some(fpm)) = (find_program("nginx"), find_program("php-fpm")) else { return Ok(None) };
    let fpm = Process::fpm(&fpm, 1)?;
    let script = fpm.folder.path().join("index.php");
    fs::copy(Path::new(crate::PAGES).join("mirror.php"), &script)?;
    fs::write(&script, fs::read_to_string(&script)? + "mirror(parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));")?;
    let nginx = Process::nginx(&nginx, &[Backend::Tine(server), Backend::Fpm(&fpm, script, "single")])?;
    let (requests, mut differences) = (requests(), Vec::new());
    for request in &requests {
        let ask = |port| Client::connect(port)?.send(request)?.receive().map(essence);
        let (ours, theirs) = (ask(nginx.ports[0])?, ask(nginx.ports[1])?);
        if ours != theirs {
            let lines = |it: Response| format!("{} {:?}\n{}\n(end)", it.status, it.headers, it.body);
            let (ours, theirs) = (lines(ours), lines(theirs));
            let (ours, theirs) = ours.lines().zip(theirs.lines()).find(|(a, b)| a != b).unwrap_or_default();
            differences.push(format!("{request:.400}\n  Tine:    {ours:.300}\n  php-fpm: {theirs:.300}"));
        }
    }
    Ok(Some((requests.len(), differences)))
}
