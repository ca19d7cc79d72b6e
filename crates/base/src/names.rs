//! Spelling rules for the names of classes, types, tags, environments and nodes.

use crate::Str;

/// The same as `rsplit_once("::")`, but quicker: on text as short as a name, setting up the general
/// search takes longer than the search.
#[inline]
pub fn split_last(name: &str) -> Option<(&str, &str)> {
    let at = name.as_bytes().windows(2).rposition(|pair| pair == b"::")?;
    Some((&name[..at], &name[at + 2..]))
}

/// The same as `split("::")`, but quicker on short text.
pub fn segments(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(name);
    std::iter::from_fn(move || {
        let text = rest?;
        let at = text.as_bytes().windows(2).position(|pair| pair == b"::");
        rest = at.map(|at| &text[at + 2..]);
        Some(&text[..at.unwrap_or(text.len())])
    })
}

/// `apache::vhost` becomes `Apache::Vhost`.
pub fn capitalize_segments(name: &str) -> Str {
    if !name.is_ascii() {
        let capitalized = |segment: &str| {
            let mut letters = segment.chars();
            let first = letters.next().into_iter().flat_map(char::to_uppercase);
            String::from_iter(first) + &letters.as_str().to_lowercase()
        };
        return Vec::from_iter(segments(name).map(capitalized))
            .join("::")
            .into();
    }
    let mut result = name.to_ascii_lowercase();
    let mut start = 0;
    for segment in segments(name) {
        if let Some(first) = result.get_mut(start..=start) {
            first.make_ascii_uppercase();
        }
        start += segment.len() + "::".len();
    }
    result.into()
}

/// `::Apache::Vhost` becomes `apache::vhost`.
pub fn canonical(name: &str) -> Str {
    lowercase(name.strip_prefix("::").unwrap_or(name))
}

/// The same as `to_lowercase`, but quicker for a name that is in lower case already, as most are.
pub fn lowercase(name: &str) -> Str {
    // `|` and `fold` never stop early, which lets the compiler test many bytes at once.
    let changes = name.bytes().fold(false, |changes, byte| {
        changes | !byte.is_ascii() | byte.is_ascii_uppercase()
    });
    if changes {
        name.to_lowercase().into()
    } else {
        name.into()
    }
}

pub fn is_module_name(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_lowercase())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

pub fn is_environment_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether a node's name, with an ending such as `.pem`, can name a visible file.
pub fn is_fit_for_a_file(name: &str) -> bool {
    (1..=250).contains(&name.len())
        && !name.starts_with('.')
        && !name.contains(|letter: char| letter == '/' || letter.is_control())
}

pub fn is_valid_tag(tag: &str) -> bool {
    let tag = tag.strip_suffix('\n').unwrap_or(tag);
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    tag.starts_with(is_word)
        && tag
            .chars()
            .all(|letter| is_word(letter) || matches!(letter, ':' | '.' | '-'))
}

/// The candidate that a misspelt name most likely means. A tie goes to the first in the alphabet.
pub fn nearest<S: AsRef<str>>(
    misspelt: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    let tolerance = (misspelt.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(misspelt.len()) <= tolerance)
        .filter_map(|name| Some((distance(misspelt, name.as_ref(), tolerance)?, name)))
        .filter(|(distance, _)| *distance > 0)
        .min_by(|(a, a_name), (b, b_name)| (a, a_name.as_ref()).cmp(&(b, b_name.as_ref())))
        .map(|(_, name)| name)
}

/// How many typing mistakes lie between two names, or `None` if there are more than `most`.
pub fn distance(a: &str, b: &str, most: usize) -> Option<usize> {
    // Counting letters is far cheaper than the edit distance, and rules out most pairs: one
    // mistake changes the count of at most two letters.
    let mut counts = [0_i32; 32];
    for letter in a.chars() {
        counts[letter as usize % 32] += 1;
    }
    for letter in b.chars() {
        counts[letter as usize % 32] -= 1;
    }
    let differing: u32 = counts.iter().map(|count| count.unsigned_abs()).sum();
    if differing as usize > 2 * most {
        return None;
    }
    let distance = strsim::osa_distance(a, b);
    (distance <= most).then_some(distance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_segment_is_capitalized() {
        assert_eq!(capitalize_segments("apache::vHost"), "Apache::Vhost");
        assert_eq!(capitalize_segments("::a::::b::"), "::A::::B::");
        assert_eq!(capitalize_segments("éCOLE::ß"), "École::SS");
        assert_eq!(canonical("::Apache::Vhost"), "apache::vhost");
    }

    #[test]
    fn names_split_as_the_general_search_does() {
        for name in ["", "a", "::a", "a::", "a::é::c", "a:::b", "::::", "a:b"] {
            assert_eq!(split_last(name), name.rsplit_once("::"));
            assert!(segments(name).eq(name.split("::")));
        }
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(nearest("soruce", ["force", "source"]), Some("source"));
        assert_eq!(nearest("banana", ["force", "source"]), None);
    }
}
