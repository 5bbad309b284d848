//! Decoding a chunked body as it arrives.

use http::StatusCode;

/// Of a line with a chunk's size, or of one trailer.
const LONGEST_LINE: usize = 4096;
/// Of extensions and trailers together.
const MOST_IGNORED: usize = 64 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expecting {
    #[default]
    Size,
    Data(usize),
    EndOfData,
    Trailer,
    Nothing,
}

#[derive(Default)]
pub struct Decoder {
    expecting: Expecting,
    ignored: usize,
}

impl Decoder {
    pub fn is_done(&self) -> bool {
        self.expecting == Expecting::Nothing
    }

    /// Adds the data in `input` to `body`, which may grow to `limit`. Gives how much of the input it has used.
    pub fn decode(&mut self, input: &[u8], body: &mut Vec<u8>, limit: usize) -> Result<usize, StatusCode> {
        let mut rest = input;
        while !self.is_done() && !rest.is_empty() {
            if let Expecting::Data(left) = self.expecting {
                let data;
                (data, rest) = rest.split_at(left.min(rest.len()));
                body.extend_from_slice(data);
                self.expecting =
                    if data.len() == left { Expecting::EndOfData } else { Expecting::Data(left - data.len()) };
                continue;
            }
            let Some(end) = memchr::memchr(b'\n', &rest[..rest.len().min(LONGEST_LINE)]) else {
                if rest.len() >= LONGEST_LINE {
                    return Err(StatusCode::BAD_REQUEST);
                }
                break;
            };
            let line = rest[..end].strip_suffix(b"\r").filter(|line| !line.contains(&b'\r'));
            self.expecting = self.after(line.ok_or(StatusCode::BAD_REQUEST)?, limit - body.len())?;
            rest = &rest[end + 1..];
        }
        Ok(input.len() - rest.len())
    }

    fn after(&mut self, line: &[u8], room: usize) -> Result<Expecting, StatusCode> {
        let digits =
            line.iter().take_while(|byte| self.expecting == Expecting::Size && byte.is_ascii_hexdigit()).count();
        self.ignored += line.len() - digits.min(16);
        match self.expecting {
            _ if self.ignored > MOST_IGNORED => Err(StatusCode::BAD_REQUEST),
            Expecting::Size if digits > 0 && matches!(line[digits..].trim_ascii_start(), [] | [b';', ..]) => {
                match usize::from_str_radix(&String::from_utf8_lossy(&line[..digits]), 16) {
                    Ok(0) => Ok(Expecting::Trailer),
                    Ok(size) if size <= room => Ok(Expecting::Data(size)),
                    _ => Err(StatusCode::PAYLOAD_TOO_LARGE),
                }
            }
            Expecting::EndOfData if line.is_empty() => Ok(Expecting::Size),
            Expecting::Trailer => Ok(if line.is_empty() { Expecting::Nothing } else { Expecting::Trailer }),
            _ => Err(StatusCode::BAD_REQUEST),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_body_does_not_depend_on_how_the_input_is_split() {
        let input = b"3;a=b\r\nabc\r\n00A\r\n0123456789\r\n0\r\nSum: 1\r\n\r\nGET";
        for step in 1..=input.len() {
            let (mut decoder, mut body, mut used) = (Decoder::default(), Vec::new(), 0);
            for end in (0..input.len()).step_by(step).chain([input.len()]) {
                used += decoder.decode(&input[used..end], &mut body, 13).unwrap();
            }
            assert_eq!((decoder.is_done(), &body[..], &input[used..]), (true, &b"abc0123456789"[..], &b"GET"[..]));
        }
    }

    #[test]
    fn bad_chunks_are_refused() {
        let status = |text: &str| Decoder::default().decode(text.as_bytes(), &mut Vec::new(), 9).unwrap_err().as_u16();
        assert_eq!(["x\r\n", "1\na", "1\r\nab\r\n", "-1\r\n", "\r\n"].map(status), [400; 5]);
        assert_eq!(["a\r\n", "fffffffffffffffff\r\n"].map(status), [413; 2]);
    }
}
