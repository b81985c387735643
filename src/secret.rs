//! Signing secrets and public keys. They are named by where they came from, and never shown.

use std::fmt;
use std::io::Read;
use std::path::Path;

use crate::delivery::Text;

#[derive(Clone)]
pub struct Secret {
    /// `env:NAME` or `file:PATH`.
    pub name: Text,
    value: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    // The text is not repeated: it may be the secret itself.
    #[error(
        "a secret is given as env:NAME or file:PATH, never as its value, which would stay in the \
         shell's history"
    )]
    Literal,
    #[error("the secret variable {0} is not set; export it, or pass --secret file:PATH")]
    Unset(String),
    #[error("the secret {0} is empty; fill it in, or pass --secret empty if the key really is")]
    Empty(String),
    #[error("cannot read the secret file {0}: {1}")]
    File(String, std::io::Error),
}

impl Secret {
    pub fn new(name: impl Into<Text>, value: impl Into<Vec<u8>>) -> Secret {
        Secret { name: name.into(), value: value.into() }
    }

    /// Resolves `env:NAME`, or `file:PATH` from the folder `base`.
    pub fn load(reference: &str, base: &Path) -> Result<Secret, SecretError> {
        let value = match reference.split_once(':') {
            Some(("env", name)) => {
                std::env::var_os(name).ok_or_else(|| SecretError::Unset(name.to_owned()))?.into_encoded_bytes()
            }
            Some(("file", path)) => {
                read(&base.join(path)).map_err(|error| SecretError::File(path.to_owned(), error))?
            }
            None if reference == "empty" => return Ok(Secret::new(reference, "")),
            _ => return Err(SecretError::Literal),
        };
        if value.is_empty() {
            return Err(SecretError::Empty(reference.to_owned()));
        }
        Ok(Secret::new(reference, value))
    }

    pub fn expose(&self) -> &[u8] {
        &self.value
    }
}

/// Drops only the line end that an editor adds: spaces can be part of a secret.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut value = Vec::new();
    crate::text::decode(std::fs::File::open(path)?).take(1 << 20).read_to_end(&mut value)?;
    if value.pop_if(|last| *last == b'\n').is_some() {
        value.pop_if(|last| *last == b'\r');
    }
    Ok(value)
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
