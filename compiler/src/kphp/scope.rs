//! The parts of KPHP that Tine leaves out.

pub const OUT_OF_SCOPE: &str = "out-of-scope";

/// Each part's name, what to do without it, and how its functions and classes start, in lower case.
const PARTS: [(&str, &str, &[&str]); 3] = [
    ("FFI", "move the native code into a service, and call it by RPC", &["ffi\\", "ffi_"]),
    (
        "KPHP's job workers",
        "do the work in a fork, or call an RPC service; is_kphp_job_workers_enabled() gives false",
        &["kphp_job_worker_", "kphpjobworker"],
    ),
    (
        "the part of KPHP that is tied to VK's infrastructure",
        "define it in PHP, and yours is used",
        &[
            "confdata_",
            "is_confdata_loaded",
            "vk_",
            "cp1251",
            "mcmemcache",
            "memcache",
            "kphp_tracing_",
            "kphpspan",
            "kphpdiv",
            "kml_",
            "uberh3",
            "require_lib",
            "fetch_memcache_value",
            "rpc_mc_parse_",
            "store_start_gzip_pack",
            "store_finish_gzip_pack",
            "store_gzip_pack_threshold",
            "extract_kphp_rpc_response_extra_info",
            "rpc_send_requests",
            "rpc_send_typed_query_requests",
            "rpc_fetch_responses",
            "rpc_fetch_typed_responses",
        ],
    ),
];

/// For a function or class that does not exist: why not, and some help.
pub fn out_of_scope(name: &str) -> Option<(String, String)> {
    let folded = format!("{}\\", name.to_ascii_lowercase());
    let (part, help, _) = PARTS.iter().find(|(.., starts)| starts.iter().any(|start| folded.starts_with(start)))?;
    Some((format!("{name} belongs to {part}, which Tine does not support"), (*help).to_owned()))
}
