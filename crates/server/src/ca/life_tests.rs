//! The rare events of a CA's life, and the server's own certificate.

use std::path::Path;

use bunraku_base::CollectedLog;
use bunraku_pki::{AltName, Identity};

use super::tests::{enrol, named, reason, request, verdict, with_ca};
use super::*;
use crate::test_settings::TestSettings;

const YEAR: Duration = Duration::from_secs(365 * 86_400);

fn own_identity(settings: &Settings) -> Identity {
    let certificate = settings.get(keys::HOSTCERT);
    let key = settings.get(keys::HOSTPRIVKEY);
    Identity {
        certificate: Source::read_with(&certificate, Certificate::from_pem).unwrap(),
        key: Source::read_with(&key, PrivateKey::from_pem).unwrap(),
    }
}

fn yesterday() -> Timestamp {
    Timestamp::now() - Duration::from_secs(80_000)
}

fn expire_authorities(authority: &Authority<'_>) {
    let (_, root) = authority.signer(&authority.root_key_file()).unwrap();
    let bundle = authority.authorities().unwrap();
    let expired = bundle
        .iter()
        .map(|each| root.extend(each, yesterday()).unwrap().to_pem());
    std::fs::write(
        authority.settings.get(keys::CACERT),
        expired.collect::<String>(),
    )
    .unwrap();
}

#[test]
fn an_extended_ca_keeps_its_nodes_and_is_never_shortened() {
    with_ca("", |authority, settings| {
        authority.equip_server().unwrap();
        let node = enrol(authority, "n");
        assert!(!authority.extend(5 * YEAR).unwrap());
        assert!(authority.extend(40 * YEAR).unwrap());
        for file in [keys::CACERT, keys::LOCALCACERT] {
            let bundle = Source::read_with(&settings.get(file), Certificate::all_from_pem).unwrap();
            let lasts = |each: &&Certificate| each.not_after > Timestamp::now() + 39 * YEAR;
            assert_eq!(bundle.iter().filter(lasts).count(), 2);
        }
        assert_eq!(verdict(authority, &node), "good");
    });
}

#[test]
fn an_expired_ca_is_extended_if_the_key_of_its_root_is_there() {
    with_ca("autosign=true", |authority, settings| {
        let (pem, key) = request(named("n"));
        authority.submit("n", &pem).unwrap();
        let certificate = authority.certificate("n").unwrap().unwrap();
        let node = Identity { certificate, key };
        expire_authorities(authority);
        assert!(verdict(authority, &node).contains("expired"));
        assert!(reason(authority.submit("m", &request(named("m")).0)).contains("the CA expired"));

        let aside = settings.folder.path().join("aside");
        std::fs::rename(authority.root_key_file(), &aside).unwrap();
        let refusal = authority.extend(YEAR).unwrap_err();
        assert!(refusal.message().contains("key of the issuer is not here"));
        std::fs::rename(&aside, authority.root_key_file()).unwrap();
        assert!(authority.extend(YEAR).unwrap());
        assert_eq!(verdict(authority, &node), "good");
    });
}

#[test]
fn revoking_or_cleaning_the_servers_name_gives_it_a_new_key_and_certificate() {
    with_ca("dns_alt_names=a", |authority, settings| {
        authority.equip_server().unwrap();
        let first = own_identity(settings);
        authority.revoke("server.test").unwrap();
        let second = own_identity(settings);
        assert!(authority.clean("server.test").unwrap());
        let third = own_identity(settings);
        assert!(verdict(authority, &first).contains("revoked"));
        assert!(verdict(authority, &second).contains("revoked"));
        assert_eq!(verdict(authority, &third), "good");
        assert!(!third.certificate.belongs_to(&second.key));
        assert_eq!(third.certificate.alt_names, first.certificate.alt_names);
        assert_eq!(third.certificate.extensions, first.certificate.extensions);

        let taken = authority.submit("server.test", &request(named("server.test")).0);
        let hints = Diagnostic::from(taken.unwrap_err()).hints().concat();
        assert!(hints.contains("the server's own name") && !hints.contains("clean"));
    });
}

#[test]
fn the_server_mends_a_certificate_that_is_revoked_or_near_its_end() {
    with_ca("", |authority, settings| {
        authority.equip_server().unwrap();
        let serial = || own_identity(settings).certificate.serial;
        let first = serial();
        authority.keep_own_valid(Timestamp::now()).unwrap();
        assert_eq!(serial(), first);
        let end = own_identity(settings).certificate.not_after;
        authority.keep_own_valid(end - YEAR / 12).unwrap();
        assert_ne!(serial(), first);

        let mut elsewhere = Settings::clone(settings);
        elsewhere.set(keys::CERTNAME, "other");
        let log = CollectedLog::default();
        Authority::new(&elsewhere, &log)
            .clean("server.test")
            .unwrap();
        assert!(verdict(authority, &own_identity(settings)).contains("revoked"));
        authority.keep_own_valid(Timestamp::now()).unwrap();
        assert_eq!(verdict(authority, &own_identity(settings)), "good");
    });
}

#[test]
fn a_change_of_key_that_was_cut_short_is_finished() {
    with_ca("", |authority, settings| {
        authority.equip_server().unwrap();
        let path = settings.get(keys::HOSTPRIVKEY);
        let old = std::fs::read(&path).unwrap();
        authority.revoke("server.test").unwrap();
        std::fs::rename(&path, path.with_added_extension("next")).unwrap();
        std::fs::write(&path, old).unwrap();
        authority.keep_own_valid(Timestamp::now()).unwrap();
        assert_eq!(verdict(authority, &own_identity(settings)), "good");
    });
}

#[test]
fn the_servers_names_follow_the_setting_and_others_stay() {
    with_ca("dns_alt_names=given", |authority, settings| {
        authority.equip_server().unwrap();
        let names_with = |names: &str| {
            let mut settings = Settings::clone(settings);
            settings.set(keys::DNS_ALT_NAMES, names);
            let log = CollectedLog::default();
            Authority::new(&settings, &log).follow_alt_names().unwrap();
            let own = own_identity(&settings).certificate;
            let names: Vec<_> = own.alt_names.iter().map(AltName::to_string).collect();
            format!("{}: {}", own.serial, names.join(" ").replace("DNS:", ""))
        };
        assert_eq!(names_with(""), "2: given server.test");
        assert_eq!(
            names_with("a,IP:192.0.2.1"),
            "3: given server.test a IP:192.0.2.1"
        );
        assert_eq!(
            names_with("IP:192.0.2.1,a"),
            "3: given server.test a IP:192.0.2.1"
        );
        assert_eq!(names_with("b"), "4: given server.test b");
    });
}

#[test]
fn a_deleted_certificate_can_still_be_revoked() {
    with_ca("", |authority, _| {
        let node = enrol(authority, "n");
        assert!(authority.delete_certificate("n").unwrap());
        assert_eq!(verdict(authority, &node), "good");
        assert!(authority.clean("n").unwrap());
        assert!(verdict(authority, &node).contains("revoked"));
        assert!(reason(authority.clean("n")).contains("no certificate"));
    });
}

#[test]
fn pruning_drops_only_what_was_asked_for() {
    with_ca("", |authority, settings| {
        let nodes = ["a", "b", "c", "d"].map(|name| enrol(authority, name));
        let lists::ChainLists {
            mut lists,
            place,
            issuer,
        } = authority.chain_lists().unwrap();
        lists[place] = lists::next_list(&issuer, None, &[2, 3, 4, 5, 5, 99]).unwrap();
        let writer = authority.files.writer().unwrap();
        authority.save_lists(&writer, &lists).unwrap();
        // The number 2 was given twice, and its second certificate is still valid.
        let ended = issuer.extend(&nodes[0].certificate, yesterday()).unwrap();
        writer.add_to_inventory(99, &ended).unwrap();
        writer.add_to_inventory(2, &ended).unwrap();
        drop(writer);

        let prune = |wanted| {
            let Pruned { before, after } = authority.prune(&wanted).unwrap();
            (before, after)
        };
        assert_eq!(prune(Prune::default()), (6, 5));
        assert_eq!(
            prune(Prune {
                expired: true,
                ..Prune::default()
            }),
            (5, 4)
        );
        let entries = Prune {
            serials: vec![3],
            names: vec!["c".into()],
            expired: false,
        };
        assert_eq!(prune(entries), (4, 2));
        let is_good = nodes
            .each_ref()
            .map(|node| verdict(authority, node) == "good");
        assert_eq!(is_good, [false, true, true, false]);
        let [shared, own] =
            [keys::CACRL, keys::HOSTCRL].map(|file| std::fs::read(settings.get(file)));
        assert_eq!(shared.unwrap(), own.unwrap());
    });
}

#[test]
fn only_a_whole_ca_is_imported_and_it_reuses_no_revoked_number() {
    with_ca("", |former, old| {
        enrol(former, "gone");
        former.revoke("gone").unwrap();
        let settings = TestSettings::new("");
        let log = CollectedLog::default();
        let authority = Authority::new(&settings, &log);
        settings.write("intermediate", &former.authorities().unwrap()[0].to_pem());
        settings.write("own_list", &former.lists().unwrap()[0].to_pem());
        let part = |name| settings.folder.path().join(name);
        let [key, bundle, lists] = [keys::CAKEY, keys::CACERT, keys::CACRL].map(|key| old.get(key));
        let import = |private_key: &Path, bundle: &Path, lists: &Path| {
            reason(
                authority
                    .import(&Import {
                        private_key,
                        bundle,
                        lists,
                    })
                    .map_err(Refusal::from),
            )
        };
        let intermediate = part("intermediate");
        assert!(import(&former.root_key_file(), &intermediate, &lists).contains("belongs to"));
        assert!(import(&key, &intermediate, &lists).contains("no root"));
        assert!(import(&key, &bundle, &part("own_list")).contains("no revocation list of 'root'"));
        assert!(!settings.get(keys::CADIR).exists());
        assert_eq!(import(&key, &bundle, &lists), "granted");
        assert_eq!(verdict(&authority, &enrol(&authority, "n")), "good");
        assert!(import(&key, &bundle, &lists).contains("exists"));
    });
}

#[test]
fn a_moved_ca_works_under_both_paths() {
    with_ca("", |authority, settings| {
        let node = enrol(authority, "n");
        let target = settings.folder.path().join("new/ca");
        authority.migrate(&target).unwrap();
        assert_eq!(settings.get(keys::CADIR).read_link().unwrap(), target);
        let mode = bunraku_system::Status::of(target.join("ca_key.pem"))
            .unwrap()
            .unwrap()
            .mode;
        assert_eq!(mode, 0o640);
        authority.revoke("n").unwrap();
        assert!(verdict(authority, &node).contains("revoked"));
        assert!(
            authority
                .migrate(&target)
                .unwrap_err()
                .message()
                .contains("exists")
        );
    });
}
