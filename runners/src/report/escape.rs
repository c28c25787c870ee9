//! Makes text that came from a target safe to print.

/// A name or a message is cut after this many characters, so that files have a bounded size.
const MAX_TEXT: usize = 2000;

/// Makes text from a target safe to show. Each character that does not print, that XML forbids, or
/// that changes the direction of writing becomes `\u{..}`.
pub fn escape_controls(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        let is_hidden = letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}');
        if is_hidden { shown.extend(letter.escape_unicode()) } else { shown.push(letter) }
    }
    shown
}

/// Like [`escape_controls`], but also cuts a long text short.
pub(super) fn printable(text: &str) -> String {
    match text.char_indices().nth(MAX_TEXT) {
        Some((end, _)) => escape_controls(&text[..end]) + "…",
        None => escape_controls(text),
    }
}
