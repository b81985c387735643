//! Lines kept in a temporary file that has no name, so that memory does not grow and a kill leaves nothing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct LineFile {
    file: BufWriter<File>,
    length: u64,
}

impl LineFile {
    pub fn new() -> io::Result<LineFile> {
        Ok(LineFile { file: BufWriter::with_capacity(64 << 10, tempfile::tempfile()?), length: 0 })
    }

    /// Returns where its line begins.
    pub fn add(&mut self, value: &impl Serialize) -> io::Result<u64> {
        let start = self.length;
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.file.write_all(&line)?;
        self.length += line.len() as u64;
        Ok(start)
    }

    pub fn finish(self) -> io::Result<Spooled> {
        Ok(Spooled(BufReader::new(self.file.into_inner()?)))
    }
}

pub struct Spooled(BufReader<File>);

impl Spooled {
    pub fn lines_from(&mut self, start: u64) -> io::Result<impl Iterator<Item = io::Result<String>>> {
        self.0.seek(SeekFrom::Start(start))?;
        Ok((&mut self.0).lines())
    }

    pub fn values_from<T: DeserializeOwned>(&mut self, start: u64) -> io::Result<impl Iterator<Item = io::Result<T>>> {
        Ok(self.lines_from(start)?.map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}
