fn main() -> std::process::ExitCode {
    tine_shop_client::run()
}
