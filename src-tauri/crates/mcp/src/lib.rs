//! The engine as tools for an agent, over the Model Context Protocol.

mod code;
mod jobs;
mod paging;
mod progress;
mod reading;
mod reply;
mod running;
mod scope;
mod tools;
mod transport;

use std::sync::Arc;

use belljar_engine::RunPool;
use belljar_model::{Problem, ProblemCode};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde::de::{DeserializeOwned, value::MapDeserializer};
use tokio_util::sync::CancellationToken;

pub use self::scope::{AccessScope, OFFLINE_PROFILES};
use self::{
    jobs::{DEFAULT_WAIT, Jobs},
    progress::CallProgress,
    reply::ToolReply,
    running::ToolCall,
    tools::WaitLimit,
};

struct McpServer {
    pool: Arc<RunPool>,
    scope: Arc<AccessScope>,
    tools: Vec<Tool>,
    jobs: Arc<Jobs>,
}

/// Serves one client on standard input and output, until it goes or the pool is shut down.
pub async fn serve(pool: Arc<RunPool>, scope: AccessScope) -> Result<(), Problem> {
    let (shutdown, jobs) = (pool.shutdown.clone(), Arc::<Jobs>::default());
    let server = McpServer { pool, tools: tools::all(&scope), scope: scope.into(), jobs: jobs.clone() };
    match server.serve_with_ct(transport::StdioTransport::new(shutdown.clone()), shutdown).await {
        Ok(service) => _ = service.waiting().await,
        Err(ServerInitializeError::Cancelled | ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => {
            let message = format!("Could not begin the session: {error}.");
            return Err(Problem::new(ProblemCode::BadOption, message, "Check the client's MCP settings."));
        }
    }
    jobs.stop_all().await;
    Ok(())
}

/// A wrong argument is the tool's error and not the protocol's, so that the model gets to see it and can correct it.
fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, Problem> {
    let (mut fields, mut current) = (arguments.into_iter(), None);
    let fields = std::iter::from_fn(|| {
        let field = fields.next();
        current = field.as_ref().map(|(name, _)| name.clone());
        field
    });
    T::deserialize(MapDeserializer::new(fields)).map_err(|error: serde_json::Error| {
        let subject =
            current.map_or("The arguments are".to_owned(), |name| format!("The argument `{name}` is"));
        let remedy = "Correct the call to fit the tool's input schema.";
        Problem::new(ProblemCode::BadOption, format!("{subject} wrong: {error}."), remedy)
    })
}

impl McpServer {
    /// Answers one call. `cancelled` fires when the client cancels the call or disconnects.
    async fn answer(
        &self,
        tool: &str,
        mut arguments: JsonObject,
        progress: Arc<CallProgress>,
        cancelled: &CancellationToken,
    ) -> Result<ToolReply, Problem> {
        let call = |stop| ToolCall {
            pool: self.pool.clone(),
            scope: self.scope.clone(),
            progress: progress.clone(),
            stop,
        };
        if let "wait" | "stop" = tool {
            let tools::WaitParams { job, wait_seconds } = parse(arguments)?;
            let job = self.jobs.get(job)?;
            if tool == "stop" {
                job.stop.cancel();
            }
            progress.follow(job.progress.clone());
            return job.wait(wait_seconds.map_or(DEFAULT_WAIT, Into::into), cancelled).await;
        }
        let wait_argument =
            tools::LONG_RUNNING.contains(&tool).then(|| arguments.remove_entry("wait_seconds")).flatten();
        let WaitLimit { wait_seconds: Some(time) } = parse(wait_argument.into_iter().collect())? else {
            return dispatch(call(cancelled.clone()), tool.to_owned(), arguments).await;
        };
        let stop = self.pool.shutdown.child_token();
        let work = dispatch(call(stop.clone()), tool.to_owned(), arguments);
        let job = self.jobs.start(stop, progress, work)?;
        let answer = job.wait(time.into(), cancelled).await;
        // The answer to a cancelled call is not sent, so nobody would know the job's number and could stop it.
        if cancelled.is_cancelled() {
            job.stop.cancel();
        }
        answer
    }
}

async fn dispatch(call: ToolCall, tool: String, arguments: JsonObject) -> Result<ToolReply, Problem> {
    match &*tool {
        "scan" => call.scan(parse(arguments)?).await,
        "vet" => call.vet(parse(arguments)?).await,
        "run" => call.run(parse(arguments)?).await,
        "run_snippet" => call.run_snippet(parse(arguments)?).await,
        "read_output" => call.read(parse(arguments)?, reading::output).await,
        "read_findings" => call.read(parse(arguments)?, reading::findings).await,
        "read_code" => call.read(parse(arguments)?, reading::code).await,
        "read_changes" => call.read(parse(arguments)?, reading::changes).await,
        "read_diff" => call.read(parse(arguments)?, reading::diff).await,
        "read_file" => call.read(parse(arguments)?, reading::file).await,
        "read_events" => call.read(parse(arguments)?, reading::events).await,
        _ => unreachable!("`{tool}` is listed as a tool"),
    }
}

impl ServerHandler for McpServer {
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
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.tools.iter().any(|tool| tool.name == name) {
            return Err(ErrorData::invalid_params(
                paging::brief(&format!("There is no tool `{name}`")),
                None,
            ));
        }
        let progress = Arc::<CallProgress>::default();
        let answer = tokio::select! {
            answer = self.answer(&name, arguments.unwrap_or_default(), progress.clone(), &context.ct) => answer,
            never = progress.notify_client(&context) => match never {},
        };
        Ok(answer.unwrap_or_else(reply::of_problem).into_result().into())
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
                paging::brief(&format!("There is no method `{method}`")),
                None,
            )
        })
    }
}
