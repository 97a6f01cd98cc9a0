//! One function for each route that needs a root.

mod corpus;
mod envelope;
mod files;
mod lists;
mod lookups;

use dpk::dump::DumpKind;
use dpk::store::Store;
use http::Response;

pub(crate) use self::corpus::unhealthy;
use crate::Body;
use crate::call::Call;
use crate::problem::Problem;
use crate::table::Data;

type Outcome<S> = Result<Response<Body<S>>, Problem>;

/// Calls the route's handler. Their futures are boxed, or every request would carry the state of the largest.
pub(crate) async fn run<S: Store>(endpoint: Data, call: &Call<'_, S>, body: &[u8]) -> Outcome<S> {
    match endpoint {
        Data::Health => Ok(corpus::health(call)),
        Data::Index => Ok(corpus::index(call)),
        Data::Sources => Ok(corpus::sources(call)),
        Data::Status => Ok(corpus::status(call)),
        Data::Coverage => Box::pin(corpus::coverage(call)).await,
        Data::New => Box::pin(lists::new(call)).await,
        Data::Suffixes => Box::pin(lists::suffixes(call)).await,
        Data::Days => Box::pin(lists::days(call)).await,
        Data::Name => Box::pin(lookups::name(call)).await,
        Data::Domain => Box::pin(lookups::domain(call)).await,
        Data::Lookup => Box::pin(lookups::lookup(call, body)).await,
        Data::Names => Box::pin(lists::names(call)).await,
        Data::Count => Box::pin(lists::count(call)).await,
        Data::Domains => Box::pin(lists::domains(call)).await,
        Data::Subdomains => Box::pin(lists::subdomains(call)).await,
        Data::Ip => Box::pin(lists::ip(call)).await,
        Data::Cnames => Box::pin(lists::cnames(call)).await,
        Data::Dumps => Box::pin(files::list(call)).await,
        Data::NamesDump => Box::pin(files::of_day(call, DumpKind::Names)).await,
        Data::SourceDump => Box::pin(files::of_day(call, DumpKind::NamesBySource)).await,
        Data::NewDump => Box::pin(files::of_day(call, DumpKind::New)).await,
        Data::RawFile => Box::pin(files::raw_file(call)).await,
        Data::RawChunk => Box::pin(files::raw_chunk(call)).await,
    }
}
