//! The primitives of lib0, the encoding under Yjs and both sync protocols. A [`Reader`] checks
//! every length against the bytes left, and allocates nothing.

/// The largest integer that JavaScript holds exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed("it ends too early"))
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.0.split_off_first().copied().ok_or(Malformed("it ends too early"))
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && number <= MAX_SAFE_INTEGER {
                return Ok(number);
            } else if byte < 0x80 {
                break;
            }
        }
        Err(Malformed("a number is out of range"))
    }

    /// A number of things that follow, each of which takes at least one byte.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Malformed> {
        let count = usize::try_from(self.number()?).ok().filter(|count| *count <= self.0.len());
        count.ok_or(Malformed("a count is larger than the bytes that follow"))
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.count()?;
        self.take(length)
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        std::str::from_utf8(self.bytes()?).map_err(|_| Malformed("its text is not UTF-8"))
    }

    /// What has been read since `self` was `earlier`.
    #[inline]
    pub fn since(&self, earlier: Reader<'a>) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}

pub trait Write {
    fn number(&mut self, number: u64) -> &mut Self;
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;
}

impl Write for Vec<u8> {
    #[inline]
    fn number(&mut self, mut number: u64) -> &mut Self {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
        self
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u64).extend_from_slice(bytes);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_round_trip_up_to_53_bits() {
        for number in [0, 127, 128, 300, u32::MAX.into(), MAX_SAFE_INTEGER] {
            assert_eq!(Reader(Vec::new().number(number)).number(), Ok(number));
        }
        assert!(Reader(Vec::new().number(MAX_SAFE_INTEGER + 1)).number().is_err());
        assert!(Reader(&[0xff; 20]).number().is_err());
        assert!(Reader(&[5, 1, 2]).bytes().is_err());
    }
}
