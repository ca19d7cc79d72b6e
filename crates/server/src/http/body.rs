//! Bodies on their way in and out.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bunraku_base::error;
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::{Content, Failure};

const CHUNK: u64 = 256 << 10;
/// A body gets this long, and a second more for each [`SLOWEST_RATE`] bytes that have come.
const GRACE: Duration = Duration::from_secs(30);
const SLOWEST_RATE: usize = 8 << 10;

/// The bytes of all bodies that are in memory at once.
pub(super) struct Budget(Arc<Semaphore>);

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Semaphore::new(bytes.min(Semaphore::MAX_PERMITS))))
    }

    /// The body counts against the budget until the permit is dropped.
    pub async fn read(
        &self,
        mut body: Incoming,
        limit: usize,
    ) -> Result<(Vec<u8>, Option<OwnedSemaphorePermit>), Failure> {
        let too_large = || {
            Failure(
                413,
                error!("the body is larger than the limit of {limit} bytes"),
            )
        };
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large());
        }
        let start = Instant::now();
        let mut bytes = Vec::new();
        let mut held = None::<OwnedSemaphorePermit>;
        loop {
            let deadline = start + GRACE + Duration::from_secs((bytes.len() / SLOWEST_RATE) as u64);
            let frame = timeout_at(deadline, body.frame()).await;
            let Some(frame) = frame
                .map_err(|_| Failure(408, error!("the body comes slower than the limit allows")))?
            else {
                return Ok((bytes, held));
            };
            let data = frame
                .map_err(|cause| Failure::bad(error!("the body is broken: {cause}")))?
                .into_data()
                .unwrap_or_default();
            if bytes.len() + data.len() > limit {
                return Err(too_large());
            }
            let more = self
                .0
                .clone()
                .try_acquire_many_owned(data.len() as u32)
                .map_err(|_| Failure::busy("memory for requests"))?;
            match &mut held {
                Some(held) => held.merge(more),
                None => held = Some(more),
            }
            bytes.extend_from_slice(&data);
        }
    }
}

pub(super) enum Outgoing {
    Bytes(Option<Bytes>),
    File {
        file: tokio::fs::File,
        /// How many bytes are still to be sent.
        left: u64,
        /// Where the next of them are read to.
        room: Vec<u8>,
    },
}

impl From<Content> for Outgoing {
    fn from(content: Content) -> Self {
        match content {
            Content::Bytes(bytes) => Self::Bytes(Some(bytes.into())),
            Content::File(file, length) => Self::File {
                file: file.into(),
                left: length,
                room: Vec::new(),
            },
        }
    }
}

impl Body for Outgoing {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready(match self.get_mut() {
            Self::Bytes(bytes) => bytes.take().map(|bytes| Ok(Frame::data(bytes))),
            Self::File { left: 0, .. } => None,
            Self::File { file, left, room } => {
                room.resize(CHUNK.min(*left) as usize, 0);
                let mut buffer = ReadBuf::new(room);
                ready!(Pin::new(file).poll_read(cx, &mut buffer))?;
                let read = buffer.filled();
                *left -= read.len() as u64;
                if read.is_empty() {
                    // A file that has shrunk must break the connection, not pass for whole.
                    Some(Err(io::ErrorKind::UnexpectedEof.into()))
                } else {
                    Some(Ok(Frame::data(Bytes::copy_from_slice(read))))
                }
            }
        })
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(match self {
            Self::Bytes(bytes) => bytes.as_ref().map_or(0, |bytes| bytes.len() as u64),
            Self::File { left, .. } => *left,
        })
    }
}
