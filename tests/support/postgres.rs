//! A PostgreSQL server of a test's own, on loopback.

use super::{lacks_feature, lacks_program};
use std::net::TcpListener;
use std::process::Command;

/// It has letters that a URL must escape.
pub const PASSWORD: &str = "hush@hush";
/// PostgreSQL refuses to run as root. It becomes `nobody`, but keeps the right to read, as its programs may lie in
/// root's home.
const AS_NOBODY: [&str; 5] =
    ["--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"];

pub struct Postgres {
    folder: tempfile::TempDir,
    port: u16,
}

impl Postgres {
    /// None if the test must be skipped.
    pub fn start() -> Option<Self> {
        if lacks_feature("postgres") || lacks_program("initdb") {
            return None;
        }
        let mut server = Self { folder: tempfile::tempdir().unwrap(), port: 0 };
        std::fs::write(server.folder.path().join("password"), PASSWORD).unwrap();
        assert!(server.call(
            "initdb",
            &[
                "--username=farmer",
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--no-sync",
                "--no-locale",
                "--encoding=UTF8"
            ]
        ));
        // Another program may take the port first.
        let started = (0..5).any(|_| {
            server.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            server.control("start")
        });
        assert!(started, "{}", std::fs::read_to_string(server.folder.path().join("log")).unwrap());
        Some(server)
    }

    fn call(&self, program: &str, arguments: &[&str]) -> bool {
        let is_root = rustix::process::geteuid().is_root();
        let mut command = Command::new(if is_root { "setpriv" } else { program });
        if is_root {
            command.args(AS_NOBODY).arg(program);
        }
        let output = command.args(["-D", "data"]).args(arguments).current_dir(&self.folder).output().unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        output.status.success()
    }

    fn control(&self, action: &str) -> bool {
        let options = format!("-p {} -h 127.0.0.1 -k '' -c shared_buffers=16MB -c fsync=off", self.port);
        self.call("pg_ctl", &[action, "--wait", "--timeout=170", "--mode=immediate", "--log=log", "-o", &options])
    }

    /// As after a crash.
    pub fn restart(&self) {
        assert!(self.control("restart"));
    }

    pub fn url(&self, password: &str) -> String {
        format!("postgres://farmer:{}@127.0.0.1:{}/postgres", password.replace('@', "%40"), self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.control("stop");
    }
}
