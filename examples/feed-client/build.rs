fn main() -> Result<(), tine_tl_codegen::Error> {
    tine_tl_codegen::rust::Config::new().server(false).compile(&["../feed/feed.tl"], "stubs.rs")
}
