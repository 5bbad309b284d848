fn main() -> Result<(), tine_tl_codegen::Error> {
    tine_tl_codegen::rust::Config::new().server(false).compile(&["../shop.tl"], "stubs.rs")
}
