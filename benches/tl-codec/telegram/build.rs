fn main() -> Result<(), tine_tl_codegen::Error> {
    let schema = "../../../../shared/tl-corpus/telegram/tdlib/telegram_api.tl";
    tine_tl_codegen::rust::Config::new().select("messages.getHistory").select("messages.getCustomEmojiDocuments").select("upload.File").compile(&[schema], "telegram.rs")
}
