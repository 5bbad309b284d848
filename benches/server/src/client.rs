//! A client that sends any bytes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

#[derive(Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

pub struct Client(BufReader<TcpStream>);

/// `headers` are lines that end in CRLF.
pub fn request(method: &str, target: &str, headers: &str, body: &str) -> String {
    let length = if body.is_empty() { String::new() } else { format!("Content-Length: {}\r\n", body.len()) };
    format!("{method} {target} HTTP/1.1\r\nHost: example.com\r\n{headers}{length}\r\n{body}")
}

pub fn get(port: u16, target: &str) -> io::Result<Response> {
    Client::connect(port)?.get(target)
}

impl Client {
    pub fn connect(port: u16) -> io::Result<Client> {
        let stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        Ok(Client(BufReader::new(stream)))
    }

    pub fn get(&mut self, target: &str) -> io::Result<Response> {
        self.send(&request("GET", target, "", ""))?.receive()
    }

    pub fn send(&mut self, text: &str) -> io::Result<&mut Client> {
        self.0.get_mut().write_all(text.as_bytes()).map(|()| self)
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        if self.0.read_line(&mut line)? == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(line) }
    }

    pub fn receive_head(&mut self) -> io::Result<Response> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head += &self.line()?;
        }
        let mut room = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Response::new(&mut room);
        parsed.parse(head.as_bytes()).map_err(io::Error::other)?;
        let pair =
            |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
        let headers = parsed.headers.iter().map(pair).collect();
        Ok(Response { status: parsed.code.unwrap_or_default(), headers, body: String::new() })
    }

    pub fn receive(&mut self) -> io::Result<Response> {
        let (response, mut body) = (self.receive_head()?, Vec::new());
        if let Some(length) = response.header("content-length") {
            body.resize(length.parse().map_err(io::Error::other)?, 0);
            self.0.read_exact(&mut body)?;
        } else if response.header("transfer-encoding").is_some() {
            loop {
                let size = u64::from_str_radix(self.line()?.trim(), 16).map_err(io::Error::other)?;
                self.0.by_ref().take(size).read_to_end(&mut body)?;
                self.line()?;
                if size == 0 {
                    break;
                }
            }
        } else if !matches!(response.status, 100 | 204 | 304) {
            self.0.read_to_end(&mut body)?;
        }
        Ok(Response { body: String::from_utf8_lossy(&body).into(), ..response })
    }
}
