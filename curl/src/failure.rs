//! Why a transfer ended early, in libcurl's numbers and words.

use std::io::{self, ErrorKind};

use tine_connections::reason;
use tine_http::response::Flaw;
use tine_runtime::Str;
use tine_tls::rustls::{CertificateError, Error as TlsError};

use crate::constants::*;

#[derive(Clone, Default)]
pub(crate) struct Failure {
    pub code: i64,
    pub message: String,
}

pub(crate) enum Stop {
    Failed(Failure),
    /// A deadline has passed, or the fork is cancelled.
    Interrupted(io::Error),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Failed(failure)
    }
}

impl Failure {
    pub fn new(code: i64, message: impl Into<String>) -> Failure {
        Failure { code, message: message.into() }
    }

    pub fn plain(code: i64) -> Failure {
        Failure::new(code, description(code))
    }

    pub fn receiving(error: &io::Error) -> Failure {
        match Flaw::of(error) {
            Some(Flaw::NotHttp) => Failure::new(CURLE_UNSUPPORTED_PROTOCOL, "Received HTTP/0.9 when not allowed"),
            Some(Flaw::Empty) => Failure::new(CURLE_GOT_NOTHING, error.to_string()),
            Some(Flaw::Cut(_)) => Failure::new(CURLE_PARTIAL_FILE, error.to_string()),
            Some(Flaw::BadHead) => Failure::new(CURLE_WEIRD_SERVER_REPLY, error.to_string()),
            Some(_) => Failure::new(CURLE_RECV_ERROR, error.to_string()),
            None => Failure::new(CURLE_RECV_ERROR, format!("Recv failure: {}", reason(error))),
        }
    }

    pub fn shaking_hands(error: &io::Error, host: &str) -> Failure {
        let Some(TlsError::InvalidCertificate(problem)) = tine_tls::cause(error) else {
            let code = if error.kind() == ErrorKind::InvalidInput {
                CURLE_SSL_CACERT_BADFILE
            } else {
                CURLE_SSL_CONNECT_ERROR
            };
            return Failure::new(code, format!("SSL: {}", reason(error)));
        };
        let message = match problem {
            CertificateError::UnknownIssuer => "SSL certificate problem: unable to get local issuer certificate".into(),
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                format!("SSL: no alternative certificate subject name matches target host name '{host}'")
            }
            other => format!("SSL certificate problem: {other}"),
        };
        Failure::new(CURLE_SSL_CACERT, message)
    }
}

impl Stop {
    pub fn unless_interrupted(error: io::Error, failure: impl FnOnce(&io::Error) -> Failure) -> Stop {
        if tine_fibers::Error::from_io(&error).is_some() { Stop::Interrupted(error) } else { failure(&error).into() }
    }
}

fn description(code: i64) -> &'static str {
    match code {
        CURLE_OK => "No error",
        CURLE_UNSUPPORTED_PROTOCOL => "Unsupported protocol",
        CURLE_FAILED_INIT => "Failed initialization",
        CURLE_URL_MALFORMAT => "URL using bad/illegal format or missing URL",
        CURLE_COULDNT_RESOLVE_PROXY => "Couldn't resolve proxy name",
        CURLE_COULDNT_RESOLVE_HOST => "Couldn't resolve host name",
        CURLE_COULDNT_CONNECT => "Couldn't connect to server",
        CURLE_WEIRD_SERVER_REPLY => "Weird server reply",
        CURLE_PARTIAL_FILE => "Transferred a partial file",
        CURLE_HTTP_RETURNED_ERROR => "HTTP response code said error",
        CURLE_WRITE_ERROR => "Failed writing received data to disk/application",
        CURLE_READ_ERROR => "Failed to open/read local data from file/application",
        CURLE_OUT_OF_MEMORY => "Out of memory",
        CURLE_OPERATION_TIMEDOUT => "Timeout was reached",
        CURLE_SSL_CONNECT_ERROR => "SSL connect error",
        CURLE_ABORTED_BY_CALLBACK => "Operation was aborted by an application callback",
        CURLE_BAD_FUNCTION_ARGUMENT => "A libcurl function was given a bad argument",
        CURLE_TOO_MANY_REDIRECTS => "Number of redirects hit maximum amount",
        CURLE_GOT_NOTHING => "Server returned nothing (no headers, no data)",
        CURLE_SEND_ERROR => "Failed sending data to the peer",
        CURLE_RECV_ERROR => "Failure when receiving data from the peer",
        CURLE_SSL_CERTPROBLEM => "Problem with the local SSL certificate",
        CURLE_SSL_CACERT => "SSL peer certificate or SSH remote key was not OK",
        CURLE_BAD_CONTENT_ENCODING => "Unrecognized or bad HTTP Content or Transfer-Encoding",
        CURLE_FILESIZE_EXCEEDED => "Maximum file size exceeded",
        CURLE_SSL_CACERT_BADFILE => "Problem with the SSL CA cert (path? access rights?)",
        _ => "Unknown error",
    }
}

/// @php curl_strerror(int $error_code): ?string
pub fn curl_strerror(code: i64) -> Option<Str> {
    Some(description(code).into())
}

/// @php curl_multi_strerror(int $error_code): ?string
pub fn curl_multi_strerror(code: i64) -> Option<Str> {
    let description = match code {
        CURLM_OK => "No error",
        CURLM_BAD_HANDLE => "Invalid multi handle",
        CURLM_BAD_EASY_HANDLE => "Invalid easy handle",
        CURLM_ADDED_ALREADY => "The easy handle is already added to a multi handle",
        crate::multi::CALLED_AGAIN => "API function called from within callback",
        _ => "Unknown error",
    };
    Some(description.into())
}
