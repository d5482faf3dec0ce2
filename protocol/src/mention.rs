//! Whom a message names.

use crate::ids::is_word_character;

/// The handles among `known` that `text` names with `@`, in order and once each. An email address
/// or anything between backticks names nobody.
pub fn mentioned<'a>(text: &str, known: &[&'a str]) -> Vec<&'a str> {
    let parts: Vec<&str> = text.split('`').collect();
    let is_code = |index: usize| index % 2 == 1 && index + 1 < parts.len();
    let mut found = Vec::new();
    for (_, prose) in parts.iter().enumerate().filter(|(index, _)| !is_code(*index)) {
        let prose = prose.to_lowercase();
        for (at, _) in prose.match_indices('@') {
            if prose[..at].ends_with(continues_a_word) {
                continue;
            }
            let rest = &prose[at + 1..];
            let ends_well = |handle: &&&str| {
                let after = rest.strip_prefix(**handle).map(|after| after.trim_start_matches('-'));
                after.is_some_and(|after| !after.starts_with(continues_a_word))
            };
            let longest = known.iter().filter(ends_well).max_by_key(|handle| handle.len());
            found.extend(longest.filter(|handle| !found.contains(*handle)));
        }
    }
    found
}

/// Chinese, Japanese and Korean put no space around a name, so their letters never extend one.
fn continues_a_word(character: char) -> bool {
    is_word_character(character) && character < '\u{2e80}'
}

#[cfg(test)]
mod tests {
    use super::mentioned;

    #[test]
    fn finds_the_names_that_a_reader_would() {
        let known = ["scribe", "scribe-2", "ada"];
        let names = |text| mentioned(text, &known);
        assert_eq!(names("@Scribe, ask @ada. Thanks @scribe!"), ["scribe", "ada"]);
        assert_eq!(names("(@scribe-2)"), ["scribe-2"]);
        assert_eq!(names("请@scribe总结一下"), ["scribe"]);
        assert_eq!(names("a stray ` then @ada"), ["ada"]);
        assert!(names("me@ada.com @adam @scribe-3 `@ada` ```\n@ada\n```").is_empty());
    }
}
