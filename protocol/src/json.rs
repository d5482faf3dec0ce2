//! Measuring JSON before it is parsed.

/// The bytes of `json` that are not inside a string, closing quotes included.
pub fn outside_strings(json: &[u8]) -> impl Iterator<Item = u8> {
    let (mut quoted, mut escaped) = (false, false);
    json.iter().copied().filter(move |byte| {
        quoted ^= *byte == b'"' && !escaped;
        escaped = quoted && *byte == b'\\' && !escaped;
        !quoted
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_escaped_quote_does_not_end_a_string() {
        assert_eq!(super::outside_strings(br#"["a\"[\\",{}]"#).collect::<Vec<_>>(), br#"[",{}]"#);
    }
}
