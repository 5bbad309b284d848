//! Argon2 hashes in the PHC string format.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use base64_simd::STANDARD_NO_PAD as BASE64;

/// Past this many KiB a hash is refused, since one that is being verified may come from anywhere.
pub const MAX_MEMORY: u32 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Costs {
    pub algorithm: Algorithm,
    pub memory: u32,
    pub time: u32,
    pub threads: u32,
}

impl Costs {
    /// The costs of a hash, and its salt and digest.
    pub fn of(hash: &[u8]) -> Option<(Costs, &str)> {
        let (name, rest) = str::from_utf8(hash).ok()?.strip_prefix('$')?.split_once("$v=19$m=")?;
        let (memory, rest) = rest.split_once(",t=")?;
        let (time, rest) = rest.split_once(",p=")?;
        let (threads, rest) = rest.split_once('$')?;
        let algorithm = [Algorithm::Argon2i, Algorithm::Argon2id].into_iter().find(|known| known.as_str() == name)?;
        Some((
            Costs { algorithm, memory: memory.parse().ok()?, time: time.parse().ok()?, threads: threads.parse().ok()? },
            rest,
        ))
    }

    pub fn hash(self, password: &[u8], salt: &[u8], len: usize) -> Option<String> {
        let Costs { algorithm, memory, time, threads } = self;
        (memory <= MAX_MEMORY && threads <= Params::MAX_P_COST).then_some(())?;
        let parameters = Params::new(memory, time, threads, Some(len)).ok()?;
        let (blocks, mut digest) = (vec![Block::default(); parameters.block_count()], vec![0; len]);
        Argon2::new(algorithm, Version::V0x13, parameters)
            .hash_password_into_with_memory(password, salt, &mut digest, blocks)
            .ok()?;
        let [salt, digest] = [salt, &digest].map(|bytes| BASE64.encode_to_string(bytes));
        Some(format!("${}$v=19$m={memory},t={time},p={threads}${salt}${digest}", algorithm.as_str()))
    }
}

/// The hash of `password` with the costs and salt of `hash`.
pub fn rehash(password: &[u8], hash: &[u8]) -> Option<String> {
    let (costs, rest) = Costs::of(hash)?;
    let (salt, digest) = rest.split_once('$')?;
    costs.hash(password, &BASE64.decode_to_vec(salt).ok()?, BASE64.decoded_length(digest.as_bytes()).ok()?)
}
