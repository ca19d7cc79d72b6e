//! Time zones as Ruby's date parser knows them: offsets and abbreviations, but no regions.

use bunraku_base::{Result, error};
use jiff::tz::TimeZone;

/// Minutes east of Greenwich, and the names that mean them.
const NAMED: &[(i32, &str)] = &[
    (0, "z ut utc gmt wet"),
    (60, "a cet met mez mewt bst west wat fwt swt"),
    (120, "b cest mest mesz eet sast cat fst"),
    (180, "c eest msk eat bt"),
    (240, "d msd gst"),
    (300, "e pkt"),
    (330, "ist"),
    (420, "g ict wib"),
    (480, "h hkt sgt awst"),
    (540, "i jst kst"),
    (570, "acst"),
    (600, "k aest"),
    (630, "acdt"),
    (660, "l aedt"),
    (720, "m nzst nzt"),
    (780, "nzdt"),
    (-150, "ndt"),
    (-180, "p adt art brt"),
    (-210, "nst"),
    (-240, "q edt ast clt"),
    (-300, "r est cdt eastern"),
    (-360, "s cst mdt central"),
    (-420, "t mst pdt mountain"),
    (-480, "u pst akdt pacific"),
    (-540, "v akst hadt"),
    (-600, "w hst hast"),
];

/// Seconds east of Greenwich. `current` is this machine's offset now.
pub(super) fn offset(zone: &str) -> Result<i32> {
    let name = zone.to_ascii_lowercase();
    if name == "current" {
        return Ok(TimeZone::system()
            .to_offset(jiff::Timestamp::now())
            .seconds());
    }
    let named = NAMED
        .iter()
        .find(|(_, names)| names.split(' ').any(|known| known == name));
    named
        .map(|(minutes, _)| minutes * 60)
        .or_else(|| numeric(&name))
        .ok_or_else(|| {
            error!("'{zone}' is not a known time zone")
                .hint("use an offset such as '+01:00', or a name such as 'CET'")
        })
}

/// An offset such as `+01:00`, `-530` or `utc+2`, in seconds.
fn numeric(zone: &str) -> Option<i32> {
    let signed = zone
        .strip_prefix("utc")
        .or_else(|| zone.strip_prefix("gmt"))
        .unwrap_or(zone);
    let digits = signed.strip_prefix(['+', '-'])?;
    let mut digits = digits.replace(':', "");
    // The hours may have one digit.
    if signed[1..].split(':').next()?.len() % 2 == 1 {
        digits.insert(0, '0');
    }
    if !crate::number::all_digits(&digits) || digits.len() > 6 {
        return None;
    }
    let packed: i32 = format!("{digits:0<6}").parse().ok()?;
    let seconds = packed / 10_000 * 3600 + packed / 100 % 100 * 60 + packed % 100;
    if seconds >= 86_400 {
        return None;
    }
    Some(if signed.starts_with('-') {
        -seconds
    } else {
        seconds
    })
}
