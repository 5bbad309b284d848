//! The salted DES of Unix's first `crypt`, and its extended form from BSDi. The tables are those of FIPS 46-3.

use crate::crypt::DIGITS;

#[rustfmt::skip]
const INITIAL: [u8; 64] = [
    58, 50, 42, 34, 26, 18, 10, 2, 60, 52, 44, 36, 28, 20, 12, 4, 62, 54, 46, 38, 30, 22, 14, 6, 64, 56, 48, 40, 32, 24, 16, 8,
    57, 49, 41, 33, 25, 17, 9, 1, 59, 51, 43, 35, 27, 19, 11, 3, 61, 53, 45, 37, 29, 21, 13, 5, 63, 55, 47, 39, 31, 23, 15, 7,
];
#[rustfmt::skip]
const KEY_CHOICE: [u8; 56] = [
    57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59, 51, 43, 35, 27, 19, 11, 3, 60, 52, 44, 36,
    63, 55, 47, 39, 31, 23, 15, 7, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 28, 20, 12, 4,
];
#[rustfmt::skip]
const ROUND_CHOICE: [u8; 48] = [
    14, 17, 11, 24, 1, 5, 3, 28, 15, 6, 21, 10, 23, 19, 12, 4, 26, 8, 16, 7, 27, 20, 13, 2,
    41, 52, 31, 37, 47, 55, 30, 40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32,
];
#[rustfmt::skip]
const MIXING: [u8; 32] =
    [16, 7, 20, 21, 29, 12, 28, 17, 1, 15, 23, 26, 5, 18, 31, 10, 2, 8, 24, 14, 32, 27, 3, 9, 19, 13, 30, 6, 22, 11, 4, 25];
/// Each row has a hexadecimal digit for each column.
const BOXES: [[u64; 4]; 8] = [
    [0xe4d12fb83a6c5907, 0x0f74e2d1a6cb9538, 0x41e8d62bfc973a50, 0xfc8249175b3ea06d],
    [0xf18e6b34972dc05a, 0x3d47f28ec01a69b5, 0x0e7ba4d158c6932f, 0xd8a13f42b67c05e9],
    [0xa09e63f51dc7b428, 0xd709346a285ecbf1, 0xd6498f30b12c5ae7, 0x1ad069874fe3b52c],
    [0x7de3069a1285bc4f, 0xd8b56f03472c1ae9, 0xa690cb7df13e5284, 0x3f06a1d8945bc72e],
    [0x2c417ab6853fd0e9, 0xeb2c47d150fa3986, 0x421bad78f9c5630e, 0xb8c71e2d6f09a453],
    [0xc1af92680d34e75b, 0xaf427c9561de0b38, 0x9ef528c3704a1db6, 0x432c95fabe17608d],
    [0x4b2ef08d3c975a61, 0xd0b7491ae35c2f86, 0x14bdc37eaf680592, 0x6bd814a7950fe23c],
    [0xd2846fb1a93e50c7, 0x1fd8a374c56b0e92, 0x7b419ce206adf358, 0x21e74a8dfc90356b],
];

/// The bits of a `width`-bit number at these places, counted from 1 at its top.
fn chosen(number: u64, width: u8, places: &[u8]) -> u64 {
    places.iter().fold(0, |bits, place| bits << 1 | number >> (width - place) & 1)
}

/// Encrypts `times` over. Each bit of `salt` swaps two bits of the expanded half.
fn encrypt(key: u64, block: u64, salt: u32, times: u32) -> u64 {
    let key = chosen(key, 64, &KEY_CHOICE);
    let round_keys = [1, 2, 4, 6, 8, 10, 12, 14, 15, 17, 19, 21, 23, 25, 27, 28].map(|turn| {
        let turned = |half: u64| (half << turn | half >> (28 - turn)) & 0xfff_ffff;
        chosen(turned(key >> 28) << 28 | turned(key & 0xfff_ffff), 56, &ROUND_CHOICE)
    });
    let swapped = u64::from(salt.reverse_bits() >> 8);
    let scramble = |half: u32, round_key: u64| {
        let expanded = (0..8).fold(0, |all, part| all << 6 | u64::from(half.rotate_left(4 * part + 5) & 63));
        let differing = (expanded >> 24 ^ expanded) & swapped;
        let input = expanded ^ differing ^ differing << 24 ^ round_key;
        let boxed = BOXES.iter().zip(0..).fold(0, |all, (rows, part)| {
            let six = input >> (42 - 6 * part) & 63;
            all << 4 | rows[(six >> 4 & 2 | six & 1) as usize] >> (60 - 4 * (six >> 1 & 15)) & 15
        });
        chosen(boxed, 32, &MIXING) as u32
    };
    let round = |halves: u64, key: u64| halves << 32 | (halves >> 32 ^ u64::from(scramble(halves as u32, key)));
    let start = chosen(block, 64, &INITIAL);
    let end = (0..times).fold(start, |halves, _| round_keys.into_iter().fold(halves, round).rotate_left(32));
    INITIAL.iter().zip(0..).fold(0, |bits, (place, index)| bits | (end >> (63 - index) & 1) << (64 - place))
}

fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_rfold(0, |sum, digit| Some(sum << 6 | DIGITS.iter().position(|known| known == digit)? as u32))
}

/// `None` if the setting is malformed.
pub fn hash(password: &[u8], setting: &[u8]) -> Option<Vec<u8>> {
    let key_of = |part: &[u8]| (0..8).fold(0, |key, at| key << 8 | u64::from(part.get(at).map_or(0, |byte| byte << 1)));
    let (setting, block) = if setting.starts_with(b"_") {
        let (times, salt) = (number(setting.get(1..5)?).filter(|&times| times > 0)?, number(setting.get(5..9)?)?);
        let key = password.chunks(8).map(key_of).reduce(|key, part| encrypt(key, key, 0, 1) ^ part);
        (&setting[..9], encrypt(key.unwrap_or(0), 0, salt, times))
    } else {
        (setting.get(..2)?, encrypt(key_of(password), 0, number(&setting[..2])?, 25))
    };
    let digits = (0..11).map(|index| DIGITS[(u128::from(block) << 2 >> (60 - 6 * index) & 63) as usize]);
    Some(setting.iter().copied().chain(digits).collect())
}
