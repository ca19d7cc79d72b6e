//! `identity`: the user that runs this process, as the name service knows it.

use bunraku_system::accounts;
use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::record;

pub(super) fn resolve(_: &Machine) -> Value {
    let uid = accounts::real_user();
    let user = accounts::user_by_id(uid);
    let gid = user
        .as_ref()
        .map_or_else(accounts::real_group, |user| user.gid);
    record! {
        "gid" => gid,
        "group" => accounts::group_name(gid),
        "privileged" => uid == 0,
        "uid" => uid,
        "user" => user.map(|user| user.name),
    }
}
