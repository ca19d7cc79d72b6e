use std::time::Duration;

use super::*;
use crate::accounts;

fn printed(command: Command) -> String {
    command.execute().unwrap().text()
}

#[test]
fn data_reaches_no_shell_unquoted() {
    let nasty = "a b'; echo $HOME `id` \"*\n";
    assert_eq!(printed(Command::of(["printf", "%s", nasty])), nasty);
    let line = format!("printf %s {}", Command::quote(nasty));
    assert_eq!(printed(Command::line(&line)), nasty);
}

#[test]
fn a_slow_program_is_stopped() {
    for isolation in [Isolation::Session, Isolation::ProcessGroup, Isolation::None] {
        let slow = Command::line("sleep 1000")
            .isolation(isolation)
            .timeout(Some(Duration::from_millis(20)));
        assert!(matches!(
            slow.try_execute(),
            Err(ExecutionError::TimedOut(_))
        ));
    }
    let stopped = Command::line("sleep 1000").execute_until(&|| true);
    assert!(matches!(stopped, Err(ExecutionError::Interrupted)));
}

#[test]
fn a_daemon_is_not_waited_for() {
    let daemon = printed(Command::line("sleep 1000 & echo $!"));
    assert!(
        Command::shell(&format!("kill {daemon}"))
            .execute()
            .unwrap()
            .is_success()
    );
}

#[test]
fn late_output_is_waited_for_on_request() {
    let late = Command::line("(sleep 0.2; echo late) &").wait_for_end_of_output();
    assert_eq!(printed(late), "late\n");
}

#[test]
fn large_input_and_output_do_not_block_each_other() {
    let bytes = vec![b'x'; 5 << 20];
    let output = Command::new("cat").input(bytes.clone()).execute().unwrap();
    assert!(output.stdout == bytes);
    assert!(
        Command::new("true")
            .input(bytes)
            .execute()
            .unwrap()
            .is_success()
    );
    assert_eq!(printed(Command::new("cat").input("")), "");
}

#[test]
fn output_past_the_limit_is_an_error_unless_it_may_be_dropped() {
    let endless = Command::new("yes").output_limit(1 << 20).try_execute();
    assert!(matches!(endless, Err(ExecutionError::TooMuchOutput(_))));
    let long = Command::line("seq 500000")
        .output_limit(14)
        .drop_excess_output();
    assert_eq!(long.execute().unwrap().gap, Some(7));
    assert_eq!(printed(long), "1\n2\n3\n4500000\n");
}

#[test]
fn streams_are_combined_or_kept_apart() {
    let command = Command::line("echo out; echo error >&2; exit 3");
    assert_eq!(printed(command.clone()), "out\nerror\n");
    let output = command
        .streams(Streams::SeparateAndInterleaved)
        .execute()
        .unwrap();
    assert_eq!(output.status(), Some(3));
    assert_eq!(output.text(), "out\n");
    assert_eq!(output.error_text(), "error\n");
    assert_eq!(output.interleaved.len(), "out\nerror\n".len());
}

#[test]
fn a_commands_own_path_wins_over_the_search_path() {
    let command = Command::shell("echo $PATH $LC_ALL ${HOME-none}").env("PATH", "/own");
    assert_eq!(printed(command.search_path("/usual")), "/own C none\n");
}

#[test]
fn another_user_keeps_none_of_our_groups() {
    let command = Command::line("id -G").credentials(Some("4242".into()), Some("4343".into()));
    if accounts::is_root() {
        assert_eq!(printed(command), "4343\n");
    } else {
        assert!(
            command
                .execute()
                .unwrap_err()
                .message()
                .contains("only root")
        );
    }
}

#[test]
fn only_executable_files_are_found() {
    assert_eq!(which("sh", "/nowhere::/bin"), Some("/bin/sh".into()));
    assert_eq!(which("/bin/sh", ""), Some("/bin/sh".into()));
    assert_eq!(which("passwd", "/etc"), None);
    assert_eq!(which("bin", "/"), None);
}
