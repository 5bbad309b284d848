//! Each codec gets the same bytes, and must give them back before it is timed. Decoding includes dropping the value,
//! and encoding includes allocating the buffer.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::Criterion;
use grammers_tl_types::{self as grammers, Deserializable, Serializable};
use tine_bench_telegram as telegram;
use tine_tl_json::JsonCodec;
use tine_tl_schema::Schema;
use tine_tl_wire::{Bytes, Codec, Plain, Reader, Tagged};
use tl_proto::{TlRead, TlWrite};

mod ton {
    include!(concat!(env!("OUT_DIR"), "/ton.rs"));
}

const PAGE_CASE: &str = "a page of 100 messages";
const CALL_CASE: &str = "messages.getHistory";
const LONGS_CASE: &str = "10,000 longs";
const BYTES_CASE: &str = "512 KB of bytes";
const TON_CASE: &str = "TON's blockTransactions";
const LONGS: i64 = 10_000;
/// The size of one part of a file in Telegram's API.
const BYTES: usize = 512 * 1024;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(900))
        .nresamples(2000)
        .configure_from_args();
    let criterion = &mut criterion;

    let page = vector("telegram.jsonl", "messages.messages");
    tine::<telegram::messages::Messages>(criterion, PAGE_CASE, Plain, &page);
    grammers::<grammers::enums::messages::Messages>(criterion, PAGE_CASE, &page, 0);
    json(criterion, &page);

    let call = vector("telegram.jsonl", "messages.getHistory");
    tine::<telegram::messages::GetHistory>(criterion, CALL_CASE, Plain, &call);
    grammers::<grammers::functions::messages::GetHistory>(criterion, CALL_CASE, &call, 4);

    let document_id = (0..LONGS).map(|index| index.wrapping_mul(0x1e37_79b9_7f4a_7c15)).collect();
    let longs = grammers::functions::messages::GetCustomEmojiDocuments { document_id }.to_bytes();
    tine::<telegram::messages::GetCustomEmojiDocuments>(criterion, LONGS_CASE, Plain, &longs);
    grammers::<grammers::functions::messages::GetCustomEmojiDocuments>(criterion, LONGS_CASE, &longs, 4);

    let (r#type, bytes) = (grammers::enums::storage::FileType::FileJpeg, (0..BYTES).map(|index| index as u8).collect());
    let file =
        grammers::enums::upload::File::File(grammers::types::upload::File { r#type, mtime: 7, bytes }).to_bytes();
    tine::<telegram::upload::File>(criterion, BYTES_CASE, Plain, &file);
    grammers::<grammers::enums::upload::File>(criterion, BYTES_CASE, &file, 0);

    let transactions = vector("ton.jsonl", "liteServer.blockTransactions");
    let codec = Tagged(ton::lite_server::BlockTransactions::TAG, Plain);
    tine::<ton::lite_server::BlockTransactions>(criterion, TON_CASE, codec, &transactions);
    tl_proto(criterion, &transactions);
}

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

/// The bytes of the first vector of this type.
fn vector(file: &str, type_name: &str) -> Vec<u8> {
    let text = std::fs::read_to_string(shared("tl-vectors").join(file)).unwrap();
    let mut lines = text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    hex::decode(lines.find(|line| line["type"] == type_name).unwrap()["hex"].as_str().unwrap()).unwrap()
}

fn time<R>(criterion: &mut Criterion, verb: &str, case: &str, codec: &str, mut run: impl FnMut() -> R) {
    // The result is hidden by reference: handing it to criterion would add a copy that is no codec's work.
    criterion
        .benchmark_group(format!("{verb} {case}"))
        .bench_function(codec, |bencher| bencher.iter(|| _ = black_box(&run())));
}

fn tine<T: Default>(criterion: &mut Criterion, case: &str, codec: impl Codec<T>, bytes: &[u8]) {
    let (value, input) = (codec.decode(bytes).unwrap(), Bytes::copy_from_slice(bytes));
    assert_eq!(codec.encode(&value).unwrap(), bytes);
    time(criterion, "decode", case, "Tine", || codec.decode(black_box(bytes)));
    time(criterion, "decode", case, "Tine, sharing the input", || Reader::shared(black_box(&input)).read_to_end(codec));
    time(criterion, "encode", case, "Tine", || codec.encode(black_box(&value)));
}

/// grammers reads a function without its tag, so that is to `skip`.
fn grammers<T: Serializable + Deserializable>(criterion: &mut Criterion, case: &str, bytes: &[u8], skip: usize) {
    let value = T::from_bytes(&bytes[skip..]).unwrap();
    assert_eq!(value.to_bytes(), bytes);
    time(criterion, "decode", case, "grammers", || T::from_bytes(black_box(&bytes[skip..])));
    time(criterion, "encode", case, "grammers", || black_box(&value).to_bytes());
}

fn json(criterion: &mut Criterion, page: &[u8]) {
    let schema = Schema::load(&[shared("tl-corpus/telegram/tdlib/telegram_api.tl")], None).unwrap();
    let codec = JsonCodec::new(&schema);
    let target = codec.target("messages.messages").unwrap();
    let json = codec.decode(&target, page).unwrap();
    time(criterion, "decode", PAGE_CASE, "Tine, as JSON", || codec.decode(&target, black_box(page)));
    time(criterion, "encode", PAGE_CASE, "Tine, as JSON", || codec.encode(&target, black_box(&json)));
}

/// Written for tl-proto at its best, which is to borrow from the input.
#[derive(TlRead, TlWrite)]
#[tl(boxed, id = 0xbd8cad2b)]
struct BlockTransactions<'tl> {
    workchain: i32,
    shard: i64,
    seqno: i32,
    root_hash: &'tl [u8; 32],
    file_hash: &'tl [u8; 32],
    req_count: u32,
    incomplete: bool,
    ids: Vec<TransactionId<'tl>>,
    proof: &'tl [u8],
}

#[derive(TlRead, TlWrite)]
struct TransactionId<'tl> {
    #[tl(flags)]
    mode: (),
    #[tl(flags_bit = 0)]
    account: Option<&'tl [u8; 32]>,
    #[tl(flags_bit = 1)]
    lt: Option<i64>,
    #[tl(flags_bit = 2)]
    hash: Option<&'tl [u8; 32]>,
    #[tl(flags_bit = 8)]
    metadata: Option<TransactionMetadata<'tl>>,
}

#[derive(TlRead, TlWrite)]
struct TransactionMetadata<'tl> {
    mode: u32,
    depth: i32,
    workchain: i32,
    initiator: &'tl [u8; 32],
    initiator_lt: i64,
}

fn tl_proto(criterion: &mut Criterion, bytes: &[u8]) {
    let value: BlockTransactions = tl_proto::deserialize(bytes).unwrap();
    assert_eq!(tl_proto::serialize(&value), bytes);
    time(criterion, "decode", TON_CASE, "tl-proto", || tl_proto::deserialize::<BlockTransactions>(black_box(bytes)));
    time(criterion, "encode", TON_CASE, "tl-proto", || tl_proto::serialize(black_box(&value)));
}
