//! Numbers as a person reads them.

/// A count with commas between its thousands.
pub fn group_digits(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", group_digits(thousands), count % 1000),
    }
}

/// A double in decimal: all its digits if they are few, and else enough digits to identify it.
pub fn decimal_text(value: f64) -> String {
    const MAX_DIGITS: usize = 30;
    if !value.is_finite() {
        return value.to_string();
    }
    // No double has more than 767 significant digits.
    let full = format!("{:.766e}", value.abs());
    let (digits, exponent) = full.split_once('e').expect("exponent notation");
    let places = digits.trim_end_matches('0').len() - "0.".len();
    match exponent.parse::<isize>().expect("a whole exponent") {
        _ if places >= MAX_DIGITS => format!("about {value:e}"),
        exponent @ -5..=20 => format!("{value:.*}", places.saturating_add_signed(-exponent)),
        _ => format!("{value:.places$e}"),
    }
}
