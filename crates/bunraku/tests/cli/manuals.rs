//! Shell completions and manual pages.

use crate::sandbox::Sandbox;

#[test]
fn bash_completes_commands_and_options() {
    let sandbox = Sandbox::new(&[]);
    for (flags, line, expected) in [
        ("", "bunraku module unin", "uninstall"),
        ("--for puppet", "puppet apply --jo", "--jobs"),
        ("--for bolt", "bolt plan sh", "show"),
    ] {
        sandbox.write(
            "script",
            &sandbox.run_line(&format!("completions bash {flags}")).ok(),
        );
        let ask = format!(
            ". ./script; COMP_WORDS=({line}) COMP_CWORD=2; _$COMP_WORDS ${{COMP_WORDS[@]:0:1}} \
             ${{COMP_WORDS[2]}} ${{COMP_WORDS[1]}}; echo $COMPREPLY"
        );
        let completed = sandbox.finish(sandbox.tool("bash").args(["-c", &ask]));
        assert_eq!(completed.ok().trim(), expected);
    }
    for shell in ["zsh", "fish"] {
        sandbox.run(&["completions", shell]).says(0, &["uninstall"]);
    }
}

#[test]
fn each_command_has_a_manual_page() {
    let sandbox = Sandbox::new(&[]);
    sandbox.run_line("manpages man").ok();
    for (page, part) in [
        ("bunraku", "bunraku\\-apply(1)"),
        ("bunraku-apply", "noop"),
        ("bunraku-module-install", "puppetfile"),
    ] {
        assert!(
            sandbox.read(&format!("man/{page}.1")).contains(part),
            "{page}"
        );
    }
}
