//! A server of `feed.tl`. Its data is made up from the ids, and each look-up pauses as a real store would.

use std::io;
use std::time::Duration;

use tine_fibers::{fork, sleep};
use tine_rpc_server::{Address, CallError, Config, Context, Server, interrupted};

use crate::stubs::{Dispatcher, Service, feed};

pub mod stubs {
    include!(concat!(env!("OUT_DIR"), "/stubs.rs"));
}

pub const DEFAULT_LATENCY: Duration = Duration::from_millis(20);
pub const NO_SUCH_USER: i32 = -5001;

const USERS: i64 = 1_000_000;
const FRIENDS_PER_USER: i64 = 8;
const POSTS_PER_USER: i64 = 20;
const NAMES: [&str; 9] = ["Ada", "Boris", "Chen", "Dana", "Emil", "Farah", "Gleb", "Hana", "Ivan"];
const CITIES: [&str; 5] = ["Belgrade", "Lisbon", "Osaka", "Tbilisi", "Valparaiso"];
const TOPICS: [&str; 7] = ["bread", "chess", "ferries", "fibers", "maps", "rain", "tea"];

/// Serves on threads of its own until the result is dropped.
pub fn start(address: &Address, latency: Duration) -> io::Result<Server> {
    Server::start(address, Config::default(), move || Dispatcher(Feed { latency }))
}

#[derive(Clone, Copy)]
pub struct Feed {
    /// How long each look-up takes.
    pub latency: Duration,
}

impl Service<Context> for Feed {
    fn feed_get_user(&self, _: &mut Context, feed::GetUser { id }: feed::GetUser) -> Result<feed::User, CallError> {
        self.look_up(id)?;
        Ok(feed::User { id, name: pick(&NAMES, id).into(), city: pick(&CITIES, id).into() })
    }

    fn feed_get_friends(&self, _: &mut Context, request: feed::GetFriends) -> Result<Vec<i64>, CallError> {
        self.friends(request.user_id)
    }

    fn feed_get_posts(&self, _: &mut Context, request: feed::GetPosts) -> Result<Vec<feed::Post>, CallError> {
        self.posts(request.user_id, request.limit)
    }

    /// A handler may fork: the friends' posts take one pause together, not one each.
    fn feed_get_feed(&self, _: &mut Context, request: feed::GetFeed) -> Result<Vec<feed::Post>, CallError> {
        let store = *self;
        let look_ups = self.friends(request.user_id)?.into_iter().map(|friend| fork(move || store.posts(friend, 1)));
        let mut posts = Vec::new();
        for look_up in look_ups.collect::<Result<Vec<_>, _>>().map_err(interrupted)? {
            posts.extend(look_up.wait().map_err(interrupted)??);
        }
        posts.sort_by_key(|post| -post.likes);
        Ok(posts)
    }
}

impl Feed {
    fn look_up(&self, user_id: i64) -> Result<(), CallError> {
        sleep(self.latency).map_err(interrupted)?;
        match user_id {
            1..=USERS => Ok(()),
            _ => Err(CallError::new(NO_SUCH_USER, format!("there is no user {user_id}"))),
        }
    }

    fn friends(&self, user_id: i64) -> Result<Vec<i64>, CallError> {
        self.look_up(user_id)?;
        Ok((0..FRIENDS_PER_USER).map(|step| (user_id + step * 11) % USERS + 1).collect())
    }

    fn posts(&self, author_id: i64, limit: i32) -> Result<Vec<feed::Post>, CallError> {
        self.look_up(author_id)?;
        let post = |number| {
            let id = author_id * POSTS_PER_USER + number;
            let text = format!("Some thoughts on {}", pick(&TOPICS, id)).into();
            feed::Post { id, author_id, text, likes: (id * 37 % 101) as i32 }
        };
        Ok((0..POSTS_PER_USER).rev().take(limit.max(0) as usize).map(post).collect())
    }
}

fn pick(words: &[&'static str], id: i64) -> &'static str {
    words[(id - 1) as usize % words.len()]
}
