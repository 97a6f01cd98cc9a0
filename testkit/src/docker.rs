use std::fs;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use crate::{NAMESPACE, USER};

/// Of [`PASSWORD`](crate::PASSWORD), at bcrypt's lowest cost.
const PASSWORD_HASH: &str = "$2b$04$VjCjUrSDo.ySk/rbwMHHkeFa0X62PihMoxKzth0LOR4OIn6S9draG";

/// The `docker-registry` on `PATH`, serving a temporary folder on loopback until this is dropped.
#[derive(Debug)]
pub struct DockerRegistry {
    process: Child,
    host: String,
    _folder: TempDir,
}

impl DockerRegistry {
    /// One that anyone may read and write.
    pub fn open() -> Self {
        Self::start(false)
    }

    /// One that demands [`USER`] and their password, by Basic authentication.
    pub fn with_login() -> Self {
        Self::start(true)
    }

    fn start(has_login: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [data, users, config] = ["data", "users", "config"].map(|it| folder.path().join(it));
        let mut settings = json!({
            "version": "0.1",
            "log": {"accesslog": {"disabled": true}},
            "storage": {"filesystem": {"rootdirectory": data}},
            "http": {"addr": "127.0.0.1:0"},
        });
        if has_login {
            fs::write(&users, format!("{USER}:{PASSWORD_HASH}\n")).unwrap();
            settings["auth"] = json!({"htpasswd": {"realm": "synthetic", "path": users}});
        }
        fs::write(&config, settings.to_string()).unwrap();

        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.spawn().expect("docker-registry must be on PATH");
        let mut log = BufReader::new(process.stderr.take().unwrap());
        let host = (&mut log).lines().map_while(Result::ok).find_map(|line| {
            Some(line.split_once("listening on ")?.1.split('"').next()?.to_owned())
        });
        // It would stop once the pipe is full.
        std::thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        Self { process, host: host.expect("docker-registry did not start"), _folder: folder }
    }

    /// Its address and port.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Where a corpus may go, as `--store` takes it.
    pub fn address(&self) -> String {
        format!("http://{}/{NAMESPACE}", self.host)
    }
}

impl Drop for DockerRegistry {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
