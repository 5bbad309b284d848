fn main() -> Result<(), tine_tl_codegen::Error> {
    let schema = "../../../../shared/tl-corpus/telegram/tdlib/telegram_api.tl";
    tine_tl_codegen::rust::Config::new().compile(&[schema], "telegram.rs")
}
