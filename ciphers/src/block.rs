//! Block ciphers, and the modes of NIST SP 800-38A over them.

use aes::cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};

/// Both directions take any whole number of blocks, which the processor can then work on side by side.
pub trait BlockCipher {
    fn encrypt(&self, blocks: &mut [u8]);
    fn decrypt(&self, blocks: &mut [u8]);
}

impl<C: BlockCipherEncrypt + BlockCipherDecrypt> BlockCipher for C {
    fn encrypt(&self, blocks: &mut [u8]) {
        self.encrypt_blocks(Array::slice_as_chunks_mut(blocks).0);
    }

    fn decrypt(&self, blocks: &mut [u8]) {
        self.decrypt_blocks(Array::slice_as_chunks_mut(blocks).0);
    }
}

pub fn keyed<C: KeyInit + BlockCipher + 'static>(key: &[u8]) -> Box<dyn BlockCipher> {
    Box::new(C::new_from_slice(key).expect("the key has been cut to its length"))
}

pub fn xor(data: &mut [u8], mask: &[u8]) {
    data.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
}

/// In each mode the IV is as long as a block.
pub fn chain(cipher: &dyn BlockCipher, iv: &[u8], data: &mut [u8], is_encrypting: bool) {
    if !is_encrypting {
        let earlier = [iv, data].concat();
        cipher.decrypt(data);
        return xor(data, &earlier);
    }
    let mut previous = iv;
    for block in data.chunks_mut(iv.len()) {
        xor(block, previous);
        cipher.encrypt(block);
        previous = block;
    }
}

/// Cipher feedback of `step` bytes at a time, or without one output feedback.
pub fn feed_back(cipher: &dyn BlockCipher, iv: &[u8], data: &mut [u8], step: Option<usize>, is_encrypting: bool) {
    let (mut register, mut mask) = (iv.to_vec(), iv.to_vec());
    for piece in data.chunks_mut(step.unwrap_or(iv.len())) {
        cipher.encrypt(&mut mask);
        if step.is_none() {
            xor(piece, &mask);
            continue;
        }
        register.drain(..piece.len());
        register.extend(piece.iter().zip(&mask).map(|(byte, mask)| if is_encrypting { byte ^ mask } else { *byte }));
        xor(piece, &mask);
        mask.copy_from_slice(&register);
    }
}

/// Counter mode, in which the bits of `counted` count.
pub fn count(cipher: &dyn BlockCipher, mut counter: u128, counted: u128, data: &mut [u8]) {
    let mut masks = [[0; 16]; 64];
    for piece in data.chunks_mut(size_of_val(&masks)) {
        let masks = &mut masks[..piece.len().div_ceil(16)];
        for mask in &mut *masks {
            *mask = counter.to_be_bytes();
            counter = counter & !counted | counter.wrapping_add(1) & counted;
        }
        cipher.encrypt(masks.as_flattened_mut());
        xor(piece, masks.as_flattened());
    }
}
