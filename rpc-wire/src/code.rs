//! Error codes. Those from -5000 to -5999 are left to applications.

/// The call does not parse.
pub const SYNTAX: i32 = -1000;
pub const TRAILING_DATA: i32 = -1001;
pub const BAD_HEADER: i32 = -1002;
pub const BAD_QUERY_ID: i32 = -1003;
pub const UNKNOWN_FUNCTION: i32 = -2000;
pub const BAD_VALUE: i32 = -2006;
/// The server is shutting down and did not run the call.
pub const SHUTTING_DOWN: i32 = -2014;
/// The call's time ran out on the server.
pub const TIMEOUT: i32 = -3000;
/// The handler panicked.
pub const INTERNAL: i32 = -3003;
pub const OUT_OF_MEMORY: i32 = -3009;
pub const RESULT_TOO_LARGE: i32 = -3011;
pub const FLOOD_CONTROL: i32 = -3013;
/// The server is overloaded and did not run the call.
pub const TOO_MANY_REQUESTS: i32 = -3029;
/// An error without a code of its own.
pub const UNKNOWN: i32 = -4000;
/// The response does not parse.
pub const RESPONSE_SYNTAX: i32 = -4101;
pub const RESPONSE_NOT_FOUND: i32 = -4102;
/// The call's time ran out in the client.
pub const CLIENT_TIMEOUT: i32 = -4103;
pub const NO_CONNECTION: i32 = -4104;
/// KPHP's answer when the worker is busy; in a client, its queue is full.
pub const BUSY: i32 = -4105;
