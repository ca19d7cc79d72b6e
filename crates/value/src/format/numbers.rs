//! Numbers under the directives of `sprintf`.

use num_bigint::{BigInt, Sign};

use super::spec::Spec;

/// Past this many decimals, a float has only zeros left.
const EXACT_DECIMALS: usize = 1100;

/// `%d`, `%x`, `%o` or `%b`.
pub(super) fn integer(spec: &Spec, letter: char, number: &BigInt) -> String {
    let is_negative = number.sign() == Sign::Minus;
    let is_zero = number.sign() == Sign::NoSign;
    // The bits in one digit (0 for decimal), and the prefix that the flag `#` adds.
    let (bits, marker) = match letter {
        'x' | 'X' => (4, "0x"),
        'o' => (3, "0"),
        'b' | 'B' => (1, "0b"),
        _ => (0, ""),
    };
    let radix = if bits == 0 { 10 } else { 1 << bits };
    // Without a sign to show, Ruby writes a two's complement after two dots: `..f6`.
    let complement = is_negative && bits > 0 && !spec.plus && !spec.space;
    let filler = if complement {
        format!("{:x}", radix - 1)
    } else {
        "0".into()
    };
    let dots = if complement { ".." } else { "" };
    let mut digits = if complement {
        // One filler stands for all that lead.
        let wrapped = number + (BigInt::from(1) << ((number.bits() / bits + 2) * bits));
        filler.clone() + wrapped.to_str_radix(radix).trim_start_matches(&filler)
    } else if is_zero && spec.precision == Some(0) && !(spec.alternate && letter == 'o') {
        String::new()
    } else {
        number.magnitude().to_str_radix(radix)
    };
    let missing = spec
        .precision
        .unwrap_or(0)
        .saturating_sub(dots.len() + digits.len());
    digits.insert_str(0, &filler.repeat(missing));
    let marked =
        spec.alternate && !is_zero && !(letter == 'o' && (complement || digits.starts_with('0')));
    let prefix = [
        spec.sign(is_negative && !complement),
        if marked { marker } else { "" },
        dots,
    ]
    .concat();
    let spec = Spec {
        zeros: spec.zeros && spec.precision.is_none(),
        ..*spec
    };
    with_case_of(letter, spec.number(&prefix, &filler, &digits))
}

/// `%f` of an integer, which keeps all its digits.
pub(super) fn exact_float(spec: &Spec, number: &BigInt) -> String {
    let decimals = "0".repeat(spec.precision.unwrap_or(6));
    let point = if decimals.is_empty() { "" } else { "." };
    spec.number(
        spec.sign(number.sign() == Sign::Minus),
        "0",
        &format!("{}{point}{decimals}", number.magnitude()),
    )
}

/// `%f`, `%e`, `%g` or `%a`.
pub(super) fn float(spec: &Spec, letter: char, number: f64) -> String {
    let sign = spec.sign(number.is_sign_negative() && !number.is_nan());
    let magnitude = number.abs();
    if !number.is_finite() {
        return spec.padded(&[sign, if number.is_nan() { "NaN" } else { "Inf" }].concat());
    }
    let precision = spec.precision.unwrap_or(6);
    let (marker, (mut mantissa, exponent)) = match letter.to_ascii_lowercase() {
        'f' => ("", (fixed(magnitude, precision), String::new())),
        'e' => ("", with_exponent(scientific(magnitude, precision))),
        'g' => ("", general(magnitude, precision.max(1), spec.alternate)),
        _ => ("0x", hexadecimal(magnitude, spec.precision)),
    };
    if spec.alternate && !mantissa.contains('.') {
        mantissa.push('.');
    }
    with_case_of(
        letter,
        spec.number(&[sign, marker].concat(), "0", &(mantissa + &exponent)),
    )
}

fn with_case_of(letter: char, text: String) -> String {
    if letter.is_ascii_uppercase() {
        text.to_ascii_uppercase()
    } else {
        text
    }
}

/// Ruby takes a number for a tie if it is within rounding error of one, and then rounds to the even
/// neighbour. So 2.675 gives 2.68, although the float lies just below 2.675.
struct NearTie {
    /// The digits that are kept, before any rounding.
    below: u64,
    /// The power of ten that the last of them stands for.
    unit: i64,
}

/// `digits` says how many digits are kept, given the number's decimal exponent.
fn near_tie(number: f64, digits: impl Fn(i64) -> i64) -> Option<NearTie> {
    let exponent = i64::from(crate::text::shortest_digits(number).1) - 1;
    let kept = digits(exponent);
    let scale = exponent.unsigned_abs();
    if !(1..=14).contains(&kept) || scale > 255 {
        return None;
    }
    // Ruby scales in these steps, each of which may add to the error.
    let large = [1e16, 1e32, 1e64, 1e128].into_iter().enumerate();
    let large = large.filter_map(|(bit, factor)| (scale >> (4 + bit) & 1 == 1).then_some(factor));
    let factors = Vec::from_iter([10f64.powi(scale as i32 % 16)].into_iter().chain(large));
    let scaled = if exponent > 0 {
        number / factors.iter().product::<f64>()
    } else {
        factors
            .iter()
            .fold(number, |scaled, factor| scaled * factor)
    };
    let steps = factors.len() as f64 + 1.0;
    let error = (steps * scaled + 7.0) * f64::EPSILON * 10f64.powi(kept as i32 - 1);
    let mut whole = scaled as u64;
    let mut rest = scaled.fract();
    for _ in 1..kept {
        whole = whole * 10 + (rest * 10.0) as u64;
        rest = (rest * 10.0).fract();
    }
    ((rest - 0.5).abs() <= error).then_some(NearTie {
        below: whole,
        unit: exponent + 1 - kept,
    })
}

/// Rounds a near tie as Ruby does, and leaves any other number alone.
fn with_tie_broken(number: f64, digits: impl Fn(i64) -> i64) -> f64 {
    let Some(NearTie { below, unit }) = near_tie(number, digits) else {
        return number;
    };
    let even = format!("{}e{unit}", below + below % 2);
    even.parse().unwrap_or(number)
}

/// Ruby's `%g` leaves the trailing zeros of a near tie that it rounds down, if the float lies above
/// the tie or is a whole number of at most 15 digits.
fn tie_keeps_zeros(number: f64, digits: usize) -> bool {
    let Some(tie) = near_tie(number, |_| digits as i64).filter(|tie| tie.below % 2 == 0) else {
        return false;
    };
    let exact = format!("{number:.EXACT_DECIMALS$e}").replace('.', "");
    let exact = exact.split('e').next().unwrap_or_default();
    let is_above = exact.trim_end_matches('0') > format!("{}5", tie.below).as_str();
    is_above || (number.fract() == 0.0 && number < 1e15)
}

fn fixed(number: f64, decimals: usize) -> String {
    let number = with_tie_broken(number, |exponent| exponent + 1 + decimals as i64);
    format!("{number:.*}", decimals.min(EXACT_DECIMALS))
        + &"0".repeat(decimals.saturating_sub(EXACT_DECIMALS))
}

/// The mantissa with this many decimals, and the exponent.
fn scientific(number: f64, decimals: usize) -> (String, i64) {
    let number = with_tie_broken(number, |_| decimals as i64 + 1);
    let text = format!("{number:.*e}", decimals.min(EXACT_DECIMALS));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let zeros = "0".repeat(decimals.saturating_sub(EXACT_DECIMALS));
    ([mantissa, &zeros].concat(), exponent.parse().unwrap_or(0))
}

fn with_exponent((mantissa, exponent): (String, i64)) -> (String, String) {
    (mantissa, format!("e{exponent:+03}"))
}

/// `%g`: the mantissa, and the text of the exponent if the number needs one.
fn general(number: f64, digits: usize, keep_zeros: bool) -> (String, String) {
    let (rounded, power) = scientific(number, digits - 1);
    let (mut mantissa, exponent) = if (-4..digits as i64).contains(&power) {
        let decimals = (digits as i64 - 1 - power) as usize;
        (fixed(number, decimals), String::new())
    } else {
        with_exponent((rounded, power))
    };
    if !keep_zeros && mantissa.contains('.') && !tie_keeps_zeros(number, digits) {
        let kept = mantissa.trim_end_matches('0').trim_end_matches('.').len();
        mantissa.truncate(kept);
    }
    (mantissa, exponent)
}

/// `%a`: the mantissa in hexadecimal, and the text of the binary exponent.
fn hexadecimal(number: f64, precision: Option<usize>) -> (String, String) {
    let (scaled, shift) = if number.is_subnormal() {
        (number * 2f64.powi(64), 64)
    } else {
        (number, 0)
    };
    let mut exponent = if number == 0.0 {
        0
    } else {
        (scaled.to_bits() >> 52) as i32 - 1023 - shift
    };
    let mut fraction = scaled.to_bits() & ((1 << 52) - 1);
    if let Some(kept @ ..13) = precision {
        let unit = 1u64 << (52 - 4 * kept);
        // With no digit kept, the leading 1 decides a tie.
        let mantissa = (fraction | 1 << 52) as f64;
        fraction = (mantissa / unit as f64).round_ties_even() as u64 * unit - (1 << 52);
        exponent += (fraction >> 52) as i32;
    }
    let mut digits = format!("{:013x}", fraction & ((1 << 52) - 1))
        .trim_end_matches('0')
        .to_string();
    digits.push_str(&"0".repeat(precision.unwrap_or(0).saturating_sub(digits.len())));
    let point = if digits.is_empty() { "" } else { "." };
    (
        format!("{}{point}{digits}", u8::from(number != 0.0)),
        format!("p{exponent:+}"),
    )
}
