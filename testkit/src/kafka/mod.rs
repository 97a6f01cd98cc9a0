//! Kafka for tests: record batches, a [`StandInBroker`], and librdkafka's [`MockCluster`].

mod mock;
mod records;
mod stand_in;
mod wire;

pub use mock::MockCluster;
pub use records::{Codec, batch};
pub use stand_in::StandInBroker;

/// The API key of a Produce request.
const PRODUCE: i16 = 0;
/// The API key of a Fetch request.
pub const FETCH: i16 = 1;
/// The API key of a ListOffsets request.
pub const LIST_OFFSETS: i16 = 2;
/// The API key of a Metadata request.
pub const METADATA: i16 = 3;
