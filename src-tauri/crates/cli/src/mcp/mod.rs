//! `belljar mcp`: the engine as tools for an agent, over the Model Context Protocol.

mod bounds;
mod page;
mod progress;
mod reading;
mod reply;
mod running;
mod tools;
mod transport;

use std::{io::IsTerminal, path::PathBuf, sync::Arc};

use belljar_engine::{Engine, Starter};
use belljar_model::{Problem, ProblemCode};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde::de::DeserializeOwned;

use self::{bounds::Bounds, progress::Progress, running::Call};
use crate::crew::Crew;

#[derive(clap::Args)]
pub struct McpArgs {
    /// A folder whose contents the agent may read and run. With none, it can only run snippets
    #[arg(long, value_name = "DIR")]
    folder: Vec<PathBuf>,
    /// A profile that the agent may use. The first is its default
    #[arg(long, value_name = "NAME|FILE", default_values = bounds::OFFLINE_PROFILES)]
    profile: Vec<String>,
    /// How many scans and runs go on at once. Other calls wait their turn
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), default_value = "4")]
    jobs: u16,
}

struct Server {
    crew: Arc<Crew>,
    bounds: Bounds,
}

pub async fn serve(engine: &Engine, args: McpArgs) -> Result<u8, Problem> {
    let bounds = Bounds::new(engine, &args.folder, &args.profile)?;
    let crew = Crew::new(engine, args.jobs, Starter::Agent)?;
    if std::io::stdin().is_terminal() {
        crate::say("belljar: waiting for an MCP client on standard input. Ctrl-D ends it.");
    }
    let closing = crew.closing.clone();
    match (Server { crew, bounds }).serve_with_ct(transport::Stdio::new(closing.clone()), closing).await {
        Ok(service) => _ = service.waiting().await,
        Err(ServerInitializeError::Cancelled | ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => {
            let message = format!("Could not begin the session: {error}.");
            return Err(Problem::new(ProblemCode::BadOption, message, "Check the client's MCP settings."));
        }
    }
    Ok(0)
}

fn parse<T: DeserializeOwned>(arguments: Option<JsonObject>) -> Result<T, ErrorData> {
    serde_json::from_value(arguments.unwrap_or_default().into())
        .map_err(|error| ErrorData::invalid_params(page::brief(&format!("Wrong arguments: {error}")), None))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("belljar", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all(&self.bounds)))
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let progress = Progress::default();
        let call =
            Call { crew: &self.crew, bounds: &self.bounds, progress: &progress, stop: context.ct.clone() };
        let work = async {
            Ok(match &*name {
                "scan" => call.scan(parse(arguments)?).await,
                "vet" => call.vet(parse(arguments)?).await,
                "run" => call.run(parse(arguments)?).await,
                "run_snippet" => call.run_snippet(parse(arguments)?).await,
                "read_output" => call.read(parse(arguments)?, reading::output).await,
                "read_findings" => call.read(parse(arguments)?, reading::findings).await,
                "read_changes" => call.read(parse(arguments)?, reading::changes).await,
                "read_diff" => call.read(parse(arguments)?, reading::diff).await,
                "read_file" => call.read(parse(arguments)?, reading::file).await,
                "read_events" => call.read(parse(arguments)?, reading::events).await,
                _ => {
                    return Err(ErrorData::invalid_params(
                        page::brief(&format!("There is no tool `{name}`")),
                        None,
                    ));
                }
            })
        };
        let answer = tokio::select! {
            answer = work => answer?,
            never = progress.tell(&context) => match never {},
        };
        Ok(answer.unwrap_or_else(reply::refusal).into_result().into())
    }

    /// The SDK takes a call whose parameters it can't read for a method that it doesn't know.
    async fn on_custom_request(
        &self,
        CustomRequest { method, .. }: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        Err(if method == "tools/call" {
            ErrorData::invalid_params("A call needs a `name`, and its `arguments` as an object", None)
        } else {
            ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                page::brief(&format!("There is no method `{method}`")),
                None,
            )
        })
    }
}
