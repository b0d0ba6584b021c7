//! The HTTP port: load balancers' checks, metrics, and the status page.
//!
//! Nothing here changes the server. Whatever a user has written (SQL, names, errors that quote them) is sent only after a
//! `login`. The page draws its charts from `/metrics`, so each figure is gathered in one place.

mod activity;
mod health;
mod http;
mod login;
mod members;
mod metrics;
mod process;

use std::error::Error;
use std::io;
use std::sync::Arc;

use rustls::ServerConfig;
use varve_cluster::Node;
use varve_replication::Replicator;
use varve_sql::Instance;

use health::Prober;
pub use http::HttpListener;
use http::{Request, Response, Status};
use members::Roll;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0";

/// The running parts of a server.
pub struct Watched {
    pub instance: Arc<Instance>,
    pub replicator: Arc<Replicator>,
    pub node: Option<Arc<Node>>,
}

impl Watched {
    /// For as long as the process lives.
    pub fn serve(self, listener: HttpListener, tls: Arc<ServerConfig>) -> io::Result<()> {
        let (roll, prober) = (Roll::default(), Arc::default());
        let router = move |request: &Request<'_>| {
            self.route(request, &roll, &prober)
                .unwrap_or_else(|error| Response::text(Status::Failed, &error.to_string()))
        };
        listener.serve(Arc::new(router), tls)
    }

    fn route(
        &self,
        request: &Request<'_>,
        roll: &Roll,
        prober: &Arc<Prober>,
    ) -> Result<Response, Box<dyn Error>> {
        let verdict = |is_so| match is_so {
            true => Response::text(Status::Ok, "yes"),
            false => Response::text(Status::Unavailable, "no"),
        };
        Ok(match request.path {
            "/primary" => verdict(self.health(prober).is_primary),
            "/replica" => verdict(self.health(prober).is_replica),
            "/health" => verdict(self.health(prober).is_well),
            "/metrics" => {
                // A browser would save the proper type as a file.
                let is_scraper = request.header("Accept").is_some_and(|types| types.contains("openmetrics"));
                Response::ok(
                    if is_scraper { OPEN_METRICS } else { "text/plain" },
                    metrics::text(self, &self.condition(prober))?,
                )
            }
            "/" => Response::ok("text/html", include_str!("page/index.html")),
            "/page/style.css" => Response::ok("text/css", include_str!("page/style.css")),
            "/page/icon.svg" => Response::ok("image/svg+xml", include_str!("page/icon.svg")),
            "/page/main.js" => Response::ok("text/javascript", include_str!("page/main.js")),
            "/page/samples.js" => Response::ok("text/javascript", include_str!("page/samples.js")),
            "/page/widgets.js" => Response::ok("text/javascript", include_str!("page/widgets.js")),
            path @ ("/page/activity" | "/page/members") => {
                let viewer = match login::viewer(request, &self.instance) {
                    Ok(viewer) => viewer,
                    Err(refusal) => {
                        tracing::debug!(
                            "refused a login to the status page from {}: {refusal}",
                            request.peer.host
                        );
                        return Ok(Response::text(Status::Forbidden, &refusal));
                    }
                };
                let report = match path {
                    "/page/activity" => {
                        activity::report(&self.instance, self.condition(prober).trouble, viewer)?
                    }
                    _ => roll.report(self, viewer),
                };
                Response::ok("application/json", report.to_string())
            }
            _ => Response::text(Status::NotFound, "There is no such page. Try /, /metrics or /health."),
        })
    }
}
