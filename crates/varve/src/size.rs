//! Sizes on the command line.

/// Reads a number of bytes with an optional K, M, G or T, which are powers of 1,024.
pub fn parse_bytes(text: &str) -> Result<usize, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        "T" | "TB" | "TIB" => Some(40),
        _ => None,
    };
    let bytes =
        digits.parse::<usize>().ok().zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
    bytes.ok_or_else(|| "expected a whole number with K, M, G or T, such as 512M".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        for (text, bytes) in
            [("7", 7), ("1k", 1024), ("512MB", 512 << 20), ("2G", 2 << 30), ("1TiB", 1 << 40)]
        {
            assert_eq!(parse_bytes(text), Ok(bytes));
        }
        for text in ["", "G", "1.5G", "-1", "2X", "99999999999T"] {
            assert!(parse_bytes(text).is_err(), "{text}");
        }
    }
}
