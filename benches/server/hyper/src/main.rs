use std::convert::Infallible;

use http_body_util::Full;
use hyper::Response;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};

fn main() -> std::io::Result<()> {
    let address = std::env::args().nth(1).expect("usage: hyper-hello ADDRESS");
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let listener = tokio::net::TcpListener::bind(address).await?;
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let hello = hyper::service::service_fn(|_| async {
                let mut response = Response::new(Full::new(Bytes::from_static(b"Hello, world!\n")));
                response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=UTF-8"));
                Ok::<_, Infallible>(response)
            });
            let stream = hyper_util::rt::TokioIo::new(stream);
            tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(stream, hello));
        }
    })
}
