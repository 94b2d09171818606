//! Standard output. A reader that has had enough, as `head` does, is no failure.

use std::io::{self, BufWriter, Write};

use crate::{Error, Result};

/// Whether everything that was written had a reader.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pipe {
    Open,
    Closed,
}

/// Remembers whether its reader has gone away, which an error that has passed through a CSV writer no longer shows.
struct Watched {
    out: io::StdoutLock<'static>,
    pipe: Pipe,
}

impl Watched {
    fn watch<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        if outcome
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            self.pipe = Pipe::Closed;
        }
        outcome
    }
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.out.write(bytes);
        self.watch(outcome)
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.out.flush();
        self.watch(outcome)
    }
}

pub(super) fn write(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Pipe> {
    let mut out = BufWriter::new(Watched {
        out: io::stdout().lock(),
        pipe: Pipe::Open,
    });
    let outcome = write(&mut out).and_then(|()| out.flush().map_err(Error::other));
    match out.get_ref().pipe {
        Pipe::Closed => Ok(Pipe::Closed),
        Pipe::Open => outcome.map(|()| Pipe::Open),
    }
}

/// Prints text, without its styles unless the terminal and `NO_COLOR` allow them.
pub(super) fn print(text: &str) -> Result<Pipe> {
    let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    let text = if has_colour {
        text.to_owned()
    } else {
        anstream::adapter::strip_str(text).to_string()
    };
    write(|out| out.write_all(text.as_bytes()).map_err(Error::other))
}
