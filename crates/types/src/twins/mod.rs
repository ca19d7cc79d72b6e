//! Twins: native types that stand in for a module's Ruby type.
//!
//! A twin is used only for the releases that it matches exactly. Those are known by the SHA-256
//! digest of every Ruby file that the type is made of.

pub mod anchor;
pub mod concat_file;
pub mod concat_fragment;
pub mod file_line;
pub mod ini_setting;

use sha2::{Digest, Sha256};

use crate::Description;

/// A path below `lib`, and the digests that it may have.
type Known = (&'static str, &'static [&'static str]);

/// concat 7.0.2 to 7.3.
const OLDER_CONCAT: Known = (
    "puppet/type/concat_file.rb",
    &[
        "e0cb457107c765bd95cb375f424d9a2ec2fac81fd4b8872395a252b2a0e0d2b7",
        "d59c95dbde70b16624bde5bdaf138a4316f1e214549fea8a54a2e0b34dcb7dc4",
    ],
);

/// concat 7.4 to 9.1.
const CONCAT: Known = (
    "puppet/type/concat_file.rb",
    &[
        "b2b216d3bcdfaf4394082121540fa5db87bc5389312fbea3ab2564bd43d4abe5",
        "0cc666c9b433f163af1be80296c92002ed992b4489eddc2731250b22a2a69b84",
        "457c4f7591a1e6c37291caa0f625bed85bfcd21b2d2f53d82ca6776c60cac5f4",
        "2e0a1f8cacb9238e93813933cc21bf8e3eb437f7d1912ed56e479bb0cda7aea1",
        "7872760598bf35c8e3b285d89daecc4fa29c727a456e47118626a2c58f9c0d6f",
    ],
);

const FRAGMENT: Known = (
    "puppet/type/concat_fragment.rb",
    &[
        "e60d9aa5e4414c6da4cc5418d65f902facb9bb016e7c1d872427f2e81996541a",
        "df4306adb3edc802fc03b8cc3116e5b2eb20c3269937a0b4b634a1bf53b171fc",
        "388e03121bc5b6f89f6b3e31cd8dd72e5be800177acfc6f4f6cd332a3c131cad",
        "ee003b5d10550f6104fde62ad46f5296ce9361a6a4c1e5ef6d973333f30585ef",
    ],
);

/// stdlib 8 and 9.
const STDLIB_ANCHOR: &[Known] = &[(
    "puppet/type/anchor.rb",
    &["27342765acf238ef299421b2a660a36ff9bced65f98c1f8aca79019e3c2e56d7"],
)];

/// stdlib 8.3 to 9.
const STDLIB_FILE_LINE: &[Known] = &[
    (
        "puppet/type/file_line.rb",
        &[
            "58774a8dc405b09568f293994354da042e014f8db1b0da5406c4133d1bdae147",
            "dfb1994b5990629dc686599b8f98b9b13adbbc3f6716fd591a136004e34ecdb7",
        ],
    ),
    (
        "puppet/provider/file_line/ruby.rb",
        &[
            "8de82de33397f2604d5540bd2764b57fbefa32176d71e8f1bef8ed512bcd543e",
            "fc3b7ec393c50f9820af8c4b7159b7da5a6154aa17a80060b51182fe41a0e994",
        ],
    ),
];

/// inifile 5.4 to 6.1.0.
const INIFILE: &[Known] = &[
    (
        "puppet/type/ini_setting.rb",
        &[
            "2cf29f5bdd90d7ceab2c8504dc1f1b1abda3c95ebc706782ad41f83083a15b70",
            "e8b4b45ba30c40b720e7e037ce24504a347fe9200a58dd2b3ae5fc9090a79d77",
        ],
    ),
    (
        "puppet/provider/ini_setting/ruby.rb",
        &[
            "202d07faf52680116e658ea64d77bc0fd6fd8486eaaf0780fe836e296a7e9824",
            "0cbab12d3eaae8b7f9956e06c0e654d68970ab3dafe83db215aa2446af49ea64",
        ],
    ),
    (
        "puppet/util/ini_file.rb",
        &[
            "d482822e779116042ad2182a4ceb0104c64f5adc20085eec9b5e9403e31b0a62",
            "b307893701c1c92b59b1a73f7d47854db72d4ef7822f814873726033e5c5857c",
            "39d2317cc9a8d4c82f43ff6fb7ba4e1d163778afd83e410af20e4b12fad6f77e",
            "1df04e825953df911c88786325977ed8e6403b54c7ffa211c2c37407bcdd8973",
        ],
    ),
    (
        "puppet/util/ini_file/section.rb",
        &[
            "2b16760f889c4f4cd35530daed3986d9da9ac5eac2f04767df7ad3061dadbdeb",
            "011eea8fd211437b67dfa5c931093e1ff96cd0a231cb2e75b2b2aa83db8d4411",
        ],
    ),
];

/// concat 10.
const CONCAT_10: &[Known] = &[
    (
        "puppet/type/concat_file.rb",
        &["e38f130ed5ccb6bc0bb3c7a047ead0ace40ebcbb8d2f408acf46f10b8b9c59c6"],
    ),
    (
        "puppet/type/concat_fragment.rb",
        &["1a53e85c6a873be95eb4b410153e3632658d01c0c65b5f2e0f2886a6f0cb067d"],
    ),
];

/// inifile 6.3.
const INIFILE_6_3: &[Known] = &[
    (
        "puppet/type/ini_setting.rb",
        &["73811669f1f4f2fe9ab4aadf1b23c25a015413b7fa16039b07ec455d312e9185"],
    ),
    (
        "puppet/provider/ini_setting/ruby.rb",
        &["0cbab12d3eaae8b7f9956e06c0e654d68970ab3dafe83db215aa2446af49ea64"],
    ),
    (
        "puppet/util/ini_file.rb",
        &["af5c5c805adb3de7c7b8a783eed9c772bbc80f563ea826fe21ed6dea9e855068"],
    ),
    (
        "puppet/util/ini_file/section.rb",
        &["af071d708bc10151fcfb8d9c5457e998f89c922295871dc5974084d6a5563e4b"],
    ),
];

/// Without `create_empty_file`, which is the last attribute.
const OLDER_CONCAT_FILE: Description = Description {
    attributes: concat_file::DESCRIPTION
        .attributes
        .split_at(concat_file::DESCRIPTION.attributes.len() - 1)
        .0,
    ..concat_file::DESCRIPTION
};

/// concat's two types work together, so both are native or neither is.
const TWINS: &[(&Description, &[Known])] = &[
    (&anchor::DESCRIPTION, STDLIB_ANCHOR),
    (&concat_file::DESCRIPTION, &[CONCAT, FRAGMENT]),
    (&OLDER_CONCAT_FILE, &[OLDER_CONCAT, FRAGMENT]),
    (&concat_fragment::DESCRIPTION, &[CONCAT, FRAGMENT]),
    (&concat_fragment::DESCRIPTION, &[OLDER_CONCAT, FRAGMENT]),
    (&concat_file::WITH_TAG_LISTS, CONCAT_10),
    (&concat_fragment::DESCRIPTION, CONCAT_10),
    (&file_line::DESCRIPTION, STDLIB_FILE_LINE),
    (&ini_setting::DESCRIPTION, INIFILE),
    (&ini_setting::WITH_VALUE_LISTS, INIFILE_6_3),
];

/// The native twin of a module's type, if its files are known. `read` takes a path below a module's
/// `lib`.
pub fn twin(name: &str, read: &dyn Fn(&str) -> Option<Vec<u8>>) -> Option<&'static Description> {
    let is_known = |(path, digests): &Known| {
        read(path).is_some_and(|code| digests.contains(&hex::encode(Sha256::digest(code)).as_str()))
    };
    TWINS
        .iter()
        .copied()
        .find(|(description, files)| description.name == name && files.iter().all(is_known))
        .map(|(description, _)| description)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_changed_or_missing_file_has_no_twin() {
        assert!(
            super::twin("anchor", &|_| Some(
                b"Puppet::Type.newtype(:anchor) {}".into()
            ))
            .is_none()
        );
        assert!(super::twin("anchor", &|_| None).is_none());
    }
}
