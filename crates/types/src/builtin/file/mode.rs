//! Permissions, octal or symbolic.

/// One value of `mode`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Octal(u32),
    Symbolic(String),
}

impl Mode {
    /// `None` for what is no mode.
    pub fn parse(text: &str) -> Option<Self> {
        if text.bytes().all(|digit| digit.is_ascii_digit()) {
            let is_short = text.strip_prefix('0').unwrap_or(text).len() <= 4;
            let bits = u32::from_str_radix(text, 8).ok().filter(|_| is_short);
            return bits.map(Self::Octal);
        }
        symbolic(text, 0, false).map(|_| Self::Symbolic(text.into()))
    }

    /// The bits for something that has `current`. As in Puppet, an octal mode gives a folder an `x`
    /// for each `r`.
    pub fn apply(&self, current: u32, is_directory: bool) -> u32 {
        match self {
            Self::Octal(bits) if is_directory => bits | (bits & 0o444) >> 2,
            Self::Octal(bits) => *bits,
            Self::Symbolic(text) => symbolic(text, current, is_directory).unwrap_or(current),
        }
    }

    /// As events show it.
    pub fn text(&self, is_directory: bool) -> String {
        match self {
            Self::Octal(_) => format!("{:04o}", self.apply(0, is_directory)),
            Self::Symbolic(text) => text.clone(),
        }
    }
}

/// The set-user-id, set-group-id and sticky bits.
const SPECIAL: u32 = 0o7000;
const STICKY: u32 = 0o1000;

/// Applies clauses such as `u=rw,go-w` to `original`. `None` if the text is no symbolic mode.
///
/// Unlike in `chmod`, `=` leaves the special bits alone, `t` counts for anyone, and `o+s` is `+t`.
fn symbolic(text: &str, original: u32, is_directory: bool) -> Option<u32> {
    let mut bits = original;
    for clause in text.split(',') {
        let (who, actions) = clause.split_at(clause.find(['+', '-', '='])?);
        let mut mask = if who.is_empty() { 0o7777 } else { 0 };
        for letter in who.chars() {
            mask |= match letter {
                'u' => 0o4700,
                'g' => 0o2070,
                'o' => 0o1007,
                'a' => 0o7777,
                _ => return None,
            };
        }
        let before = bits;
        let mut removes = false;
        for letter in actions.chars() {
            let copied = |shift: u32| (before >> shift & 0o7) * 0o111;
            let named = match letter {
                '+' | '-' | '=' => {
                    removes = letter == '-';
                    if letter == '=' {
                        bits &= !(mask & !SPECIAL);
                    }
                    continue;
                }
                'r' => 0o444,
                'w' => 0o222,
                'x' => 0o111,
                'X' if is_directory || original & 0o111 != 0 => 0o111,
                'X' => 0,
                's' => SPECIAL,
                't' => STICKY,
                'u' => copied(6),
                'g' => copied(3),
                'o' => copied(0),
                _ => return None,
            };
            let affected = if letter == 't' { named } else { named & mask };
            if removes {
                bits &= !affected;
            } else {
                bits |= affected;
            }
        }
    }
    Some(bits)
}

#[cfg(test)]
mod tests {
    use super::Mode;

    #[test]
    fn modes_apply_to_what_is_there() {
        let table = [
            ("640", 0o777, false, 0o640),
            ("0640", 0o777, true, 0o750),
            ("go-r,u-w", 0o644, false, 0o400),
            ("g=u,o=", 0o644, false, 0o660),
            ("a+X", 0o644, false, 0o644),
            ("go+rX", 0o700, true, 0o755),
            ("u=rwxs,g=rx,o=t", 0, false, 0o5750),
            ("u=rwx,go=", 0o6755, false, 0o6700),
            ("u+t", 0o755, true, 0o1755),
            ("a+s", 0o755, false, 0o7755),
        ];
        for (text, current, is_directory, expected) in table {
            assert_eq!(
                Mode::parse(text).unwrap().apply(current, is_directory),
                expected,
                "{text}"
            );
        }
        assert!(
            ["", "999", "17777", "000644", "rwx", "u+q", "z+r"]
                .iter()
                .all(|text| Mode::parse(text).is_none())
        );
    }
}
