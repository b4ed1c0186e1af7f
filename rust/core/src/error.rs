use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// A failure. Messages are written for the user, with the place and the remedy.
#[derive(Debug)]
pub enum Error {
    /// Text or ids that cannot be used.
    Input(String),
    /// An option with a bad value.
    Option(String),
    /// A tokenizer.json that is malformed or needs something unimplemented.
    Spec(String),
    /// The job was abandoned, so nobody waits for its result.
    Stopped,
    /// An error from one of the caller's own callbacks, on its way back out.
    Caller(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Says where in the input the failure is.
    pub fn at(self, place: impl fmt::Display) -> Self {
        match self {
            Self::Input(message) => Self::Input(format!("{place}: {message}")),
            other => other,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(message) | Self::Option(message) | Self::Spec(message) => message.fmt(f),
            Self::Stopped => "stopped".fmt(f),
            Self::Caller(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
