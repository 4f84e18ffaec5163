//! What can go wrong.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    Interrupted,
    OutOfMemory { bytes: u128 },
    Invalid(&'static str),
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn require(condition: bool, problem: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(problem)) }
}
