//! Generated Rust as a user writes against it.

use std::cell::Cell;

use tine_tl_conformance::awkward::*;
use tine_tl_wire::{
    Bytes, CallError, Codec, Dispatch, DispatchError, Function, Plain, Raw, Reader, Transport, Value, Vector, Writer,
};

use crate::{refusal, words};

#[test]
fn masks_are_computed_and_unknown_bits_kept() {
    let user = UserData { flags: 0x100, id: 7, name: Some("ab".into()), admin: true, ..Default::default() };
    let bytes = words(&[0x8000_0101, 7, 0, 0x62_6102]);
    assert_eq!(user.to_bytes().unwrap(), bytes);
    assert_eq!(UserData::from_bytes(&bytes).unwrap(), user);

    let masks = Masks { flag: true, ..Default::default() };
    let with_views = Masks { stats: Stats { views: Some(9), hot: false }, ..masks.clone() };
    assert_eq!(with_views.to_bytes().unwrap(), words(&[1, 2, 4, 0x3fed_d339, 0x3fed_d339, 9, 0]));
    assert_eq!(refusal(masks.to_bytes()), "in stats.views: bit 0 of the mask is set, but its field is absent");
}

#[test]
fn contradictions_are_refused() {
    let bot = UserData { bot: true, ..Default::default() };
    assert_eq!(refusal(bot.to_bytes()), "in version: bit 1 of the mask is set, but its field is absent");
    let nameless = UserData { flags: 1, ..Default::default() };
    assert_eq!(refusal(nameless.to_bytes()), "in flags: bit 0 of the mask is set, but its field is absent");
    let hot = Stats { views: None, hot: true };
    assert_eq!(refusal(StatsCodec(0).encode(&hot)), "in hot: bit 1 of the mask is clear, but its field is present");
    let matrix = Matrix { rows: 2, columns: 1, cells: vec![vec![1], vec![]], corner: vec![0.0; 2] };
    assert_eq!(refusal(matrix.to_bytes()), "in cells[1]: the count is 1, but there are 0 elements");

    let mut buffer = vec![1, 2, 3];
    assert!(Writer::append(&mut buffer, |writer| writer.write(&matrix)).is_err());
    assert_eq!(buffer, [1, 2, 3]);
}

#[test]
fn errors_give_offset_and_path() {
    let users = |bytes: &[u32]| refusal(Codec::<Vec<User>>::decode(Vector(Plain), &words(bytes)));
    assert_eq!(
        users(&[2, 0xa000_0011, 0xa000_0010, 1, 7, 0, 9]),
        "at byte 24, in [1].name: the input ends early: 12 bytes needed, 4 left"
    );
    assert_eq!(users(&[1, 5]), "at byte 4, in [0]: tag 00000005 is not a constructor of User");
    assert_eq!(users(&[0, 0]), "at byte 4: 4 bytes are left after the value");
    assert_eq!(users(&[u32::MAX]), "at byte 4: 4294967295 elements are more than the input can hold");
}

#[test]
fn depth_is_limited() {
    let comb = |depth| words(&[vec![0xa000_0020; depth], [0xa000_0021, 5].repeat(depth + 1)].concat());
    assert!(Tree::from_bytes(&comb(128)).is_ok());
    assert!(refusal(Tree::from_bytes(&comb(100_000))).ends_with("deeper than the limit of 128"));
    assert!(Reader::new(&comb(200)).with_max_depth(200).read::<Tree>().is_ok());
}

#[test]
fn long_strings_can_share_the_input() {
    let input = Bytes::from(Notes { value: vec!["x".repeat(100).into()] }.to_bytes().unwrap());
    let points_into_input = |notes: Notes| input.as_ptr_range().contains(&notes.value[0].as_ptr());
    assert!(points_into_input(Notes::from_shared(&input).unwrap()));
    assert!(!points_into_input(Notes::from_bytes(&input).unwrap()));
}

#[test]
fn the_default_constructor_has_no_tag() {
    let reply = Reply::Default(ReplyDefault { result: User::Empty });
    assert_eq!(user::New.encode_result(&reply).unwrap(), words(&[0xa000_0011]));
    assert_eq!(user::New.decode_result(&words(&[0xa000_0011])).unwrap(), reply);
    assert_eq!(user::New.decode_result(&words(&[0xa000_0040, 3])).unwrap(), ReplyError { code: 3 }.into());
}

struct Directory;

/// The context is the actor that the call names.
impl Service<i64> for Directory {
    fn users_get(&self, actor: &mut i64, request: users::Get) -> Result<User, CallError> {
        Ok(UserData { id: request.id + *actor, ..Default::default() }.into())
    }

    fn get_stats(&self, _: &mut i64, _: GetStats) -> Result<Stats, CallError> {
        Ok(Stats { views: Some(5), hot: false })
    }

    fn with_actor(&self, _: &mut i64, mut request: WithActor<Raw>) -> Result<Raw, CallError> {
        let mut response = Vec::new();
        let outcome =
            Dispatcher(Directory).dispatch(&mut request.actor, &mut Reader::new(&request.query.0), &mut response);
        outcome.map(|()| Raw(response.into())).map_err(|error| CallError::new(-1, error.to_string()))
    }
}

#[derive(Default)]
struct Loopback {
    calls: Cell<u32>,
}

impl Transport for Loopback {
    type Error = DispatchError;

    fn call<F: Function>(&self, request: &F) -> Result<F::Output, DispatchError> {
        self.calls.update(|calls| calls + 1);
        let mut response = Vec::new();
        Dispatcher(Directory).dispatch(&mut 0, &mut Reader::new(&request.to_bytes().unwrap()), &mut response)?;
        Ok(request.decode_result(&response).unwrap())
    }
}

#[test]
fn a_client_calls_a_service() {
    let client = Client(Loopback::default());
    let user = |id| Ok(User::from(UserData { id, ..Default::default() }));
    assert_eq!(client.users_get(&users::Get { id: 1 }), user(1));
    assert_eq!(client.with_actor(&WithActor { actor: 10, query: users::Get { id: 1 } }), user(11));

    // The result's form follows the request's mask, which `lang` sets.
    assert_eq!(client.get_stats(&GetStats { m: 0, lang: Some("en".into()) }).unwrap().views, Some(5));
    assert_eq!(
        refusal(client.get_stats(&GetStats::default())),
        "cannot write the result of getStats: in views: bit 0 of the mask is clear, but its field is present"
    );
    assert_eq!(refusal(client.user_new()), "error -2000: user.new is not implemented");
    assert_eq!(refusal(client.0.call(&Raw(words(&[9]).into()))), "no function has the tag 00000009");
    assert_eq!(
        refusal(client.0.call(&Raw(words(&[users::Get::TAG, 1]).into()))),
        "cannot read the arguments of users.get: at byte 4, in id: the input ends early: 8 bytes needed, 4 left"
    );
    assert_eq!(client.0.calls.get(), 7);
}

#[test]
fn a_generic_list_can_hold_its_owner() {
    let leaf = Forest::default();
    let forest = Forest { trees: Cons { head: Box::new(leaf), tail: Sequence::Nil }.into() };
    assert_eq!(Forest::from_bytes(&words(&[0xa000_0025, 0xa000_0026, 0xa000_0026])).unwrap(), forest);
}
