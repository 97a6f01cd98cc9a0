//! The real `docker-registry`, on loopback.

use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use crate::{NAMESPACE, USER, process};

/// The hash of [`PASSWORD`](crate::PASSWORD), at bcrypt's lowest cost.
const PASSWORD_HASH: &str = "$2b$04$VjCjUrSDo.ySk/rbwMHHkeFa0X62PihMoxKzth0LOR4OIn6S9draG";

/// The `docker-registry` on `PATH`, serving a temporary folder on loopback until this is dropped.
#[derive(Debug)]
pub struct DockerRegistry {
    child: Child,
    host: String,
    _folder: TempDir,
}

impl DockerRegistry {
    /// Starts a registry that anyone may read and write.
    pub fn open() -> Self {
        Self::start(false)
    }

    /// Starts a registry that demands [`USER`] and their password, by Basic authentication.
    pub fn with_login() -> Self {
        Self::start(true)
    }

    fn start(has_login: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let data = folder.path().join("data");
        let mut settings = json!({
            "version": "0.1",
            "log": {"accesslog": {"disabled": true}},
            "storage": {"filesystem": {"rootdirectory": data}},
            "http": {"addr": "127.0.0.1:0"},
        });
        if has_login {
            let users = folder.path().join("users");
            fs::write(&users, format!("{USER}:{PASSWORD_HASH}\n")).unwrap();
            settings["auth"] = json!({"htpasswd": {"realm": "synthetic", "path": users}});
        }
        let config = folder.path().join("config");
        fs::write(&config, settings.to_string()).unwrap();

        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("docker-registry must be on PATH");
        let logged = process::wait_for_log(&mut child, "listening on ");
        let logged = logged.expect("docker-registry did not start");
        // The address is at the end of a quoted message.
        let host = logged.split('"').next().unwrap_or_default().to_owned();
        Self { child, host, _folder: folder }
    }

    /// Returns the registry's IP address and port.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Returns an address for a corpus in this registry, as `--store` takes it.
    pub fn address(&self) -> String {
        format!("http://{}/{NAMESPACE}", self.host)
    }
}

impl Drop for DockerRegistry {
    fn drop(&mut self) {
        process::stop(&mut self.child);
    }
}
