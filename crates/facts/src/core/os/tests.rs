use crate::core::tests::check;

#[test]
fn each_lineage_has_its_own_rules() {
    check(
        &[
            (
                "/etc/os-release",
                "NAME=\"CentOS Stream\"\nID=centos\nVERSION_ID=9",
            ),
            ("/etc/redhat-release", "CentOS Stream release 9\n"),
        ],
        None,
        &[
            ("os.release", "{full:9,major:9}"),
            ("os.distro.id", "CentOSStream"),
            ("os.distro.codename", "null"),
        ],
    );
    check(
        &[
            (
                "/etc/os-release",
                "NAME=\"Oracle Linux Server\"\nID=ol\nPRETTY_NAME=\"Oracle 9.5\"",
            ),
            (
                "/etc/redhat-release",
                "Red Hat Enterprise Linux release 9.4 (Plow)",
            ),
            ("/etc/oracle-release", "Oracle Linux Server release 9.5"),
        ],
        None,
        &[
            ("os.name", "OracleLinux"),
            ("os.release.full", "9.5"),
            (
                "os.distro",
                "{codename:Plow,description:Oracle 9.5,id:Ol,release:{full:9.4,major:9,minor:4}}",
            ),
        ],
    );
    check(
        &[(
            "/etc/os-release",
            "NAME=SLES_SAP\nID=sles_sap\nVERSION_ID=15",
        )],
        None,
        &[
            ("os.name", "SLES"),
            ("os.family", "Suse"),
            ("os.release", "{full:15.0,major:15,minor:0}"),
        ],
    );
    check(
        &[
            ("/etc/os-release", "NAME=\"Alpine Linux\"\nID=alpine"),
            ("/etc/alpine-release", "3.21.3\n"),
        ],
        None,
        &[
            ("os.family", "Alpine"),
            ("os.release.minor", "21"),
            ("os.distro", "null"),
        ],
    );
}

#[test]
fn amazon_asks_rpm_for_its_version() {
    check(
        &[
            (
                "/etc/os-release",
                "NAME=\"Amazon Linux\"\nID=amzn\nVERSION_ID=2023",
            ),
            (
                "/etc/system-release",
                "Amazon Linux release 2023 (Amazon Linux)",
            ),
            (
                "/sbin/rpm",
                "#!/bin/sh\necho system-release; echo 2023.6.20250303",
            ),
        ],
        None,
        &[
            ("os.release", "{full:2023.6.20250303,major:2023,minor:6}"),
            ("os.distro.release.patch", "20250303"),
        ],
    );
}

#[test]
fn an_unknown_distribution_goes_by_lsb_release() {
    let script =
        "#!/bin/sh\nprintf 'LSB Version:\\t:core-4.1\\nDistributor ID:\\tOdd\\nRelease:\\t2.1\\n'";
    check(
        &[
            ("/etc/os-release", "NAME=Odd\nID=odd\nVERSION_ID=2"),
            ("/sbin/lsb_release", script),
        ],
        None,
        &[
            ("os.release", "{full:2.0,major:2.0}"),
            (
                "os.distro",
                "{id:Odd,release:{full:2.1,major:2,minor:1},specification::core-4.1}",
            ),
            ("lsbrelease", ":core-4.1"),
        ],
    );
}
