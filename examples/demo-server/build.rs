fn main() -> Result<(), tine_tl_codegen::Error> {
    tine_tl_codegen::rust::Config::new().compile(&["demo.tl"], "stubs.rs")
}
