fn main() -> Result<(), tine_tl_codegen::Error> {
    let schema = "../../../shared/tl-corpus/ton/lite_api.tl";
    tine_tl_codegen::rust::Config::new().select("liteServer.blockTransactions").compile(&[schema], "ton.rs")
}
