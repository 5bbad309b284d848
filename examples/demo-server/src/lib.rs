//! A server of `demo.tl`, whose comments say what each function does.

use std::io;
use std::time::Duration;

use tine_fibers::sleep;
use tine_rpc_server::{Address, CallError, Config, Context, Server, flag, interrupted};
use tine_tl_wire::ByteString;

use crate::stubs::{Dispatcher, Service, demo, users};

pub mod stubs {
    include!(concat!(env!("OUT_DIR"), "/stubs.rs"));
}

pub const NO_SUCH_USER: i32 = -5001;
/// Made up, to show a response's extra.
const BINLOG_POS: i64 = 1001;

/// Serves on threads of its own until the result is dropped.
pub fn start(address: &Address, config: Config) -> io::Result<Server> {
    Server::start(address, config, || Dispatcher(Demo))
}

pub struct Demo;

impl Service<Context> for Demo {
    fn demo_echo(&self, _: &mut Context, request: demo::Echo) -> Result<ByteString, CallError> {
        Ok(request.data)
    }

    fn users_get(&self, context: &mut Context, users::Get { id }: users::Get) -> Result<users::User, CallError> {
        if context.flags() & flag::RETURN_BINLOG_POS != 0 {
            context.response_extra().binlog_pos = Some(BINLOG_POS);
        }
        match id {
            ..0 => Err(CallError::new(NO_SUCH_USER, "no such user")),
            0 => Ok(users::User::Deleted(users::Deleted { id })),
            1.. => Ok(users::User::Active(users::Active {
                id,
                name: format!("user{id}").into(),
                email: (id % 2 == 0).then(|| format!("user{id}@example.com").into()),
                friends: vec![id.wrapping_add(1), id.wrapping_add(2)],
                ..Default::default()
            })),
        }
    }

    fn demo_fail(&self, _: &mut Context, request: demo::Fail) -> Result<(), CallError> {
        Err(CallError::new(request.code, request.text.to_string()))
    }

    fn demo_sleep(&self, _: &mut Context, demo::Sleep { ms }: demo::Sleep) -> Result<i32, CallError> {
        sleep(Duration::from_millis(ms.max(0) as u64)).map_err(interrupted)?;
        Ok(ms)
    }

    fn demo_wait(&self, context: &mut Context, _: demo::Wait) -> Result<i32, CallError> {
        context.long_poll(|| sleep(Duration::MAX))?;
        Ok(0)
    }

    fn demo_inspect(&self, context: &mut Context, _: demo::Inspect) -> Result<demo::Seen, CallError> {
        let timeout_ms = context.timeout_ms().unwrap_or(0);
        Ok(demo::Seen { actor_id: context.actor_id(), flags: context.flags(), timeout_ms })
    }
}
