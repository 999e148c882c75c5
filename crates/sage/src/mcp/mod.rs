//! `sage mcp`: the Model Context Protocol on standard input and output.
//!
//! A tool call is spelled as a command line and run by the command line's own code, so both say the same. Each
//! worktree has a thread of its own, and a slow build in one holds up no other.

mod page;
mod parameters;
mod tools;
mod transport;
mod worktrees;

use std::io;
use std::time::Duration;

use page::Page;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use sage_analysis::Options;
use tools::{Call, TOOLS};
use worktrees::Worktrees;

use crate::serving::leave;

const INSTRUCTIONS: &str = "Exact answers about Rust code, from the files as they are on disk now: there is nothing to \
    open or to refresh. Prefer these tools to text search for definitions, uses and types, and call `check` after each \
    edit. When you work in another folder than the one the server started in, such as a git worktree, pass it as \
    `workspace`. Each answer names the root that it used, and its relative paths count from `workspace`. \
    Line numbers go stale with each edit: to come back to a place, pass the address that ends its line.";

struct Server {
    worktrees: Worktrees,
}

/// `options` stand where a call is silent. It ends the process.
pub fn run(options: Options, patience: Duration, idle: Duration) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (server, streams) = (Server { worktrees: Worktrees::new(options, patience, idle) }, transport::Streams::new()?);
    runtime.block_on(async {
        if let Ok(running) = server.serve(streams).await {
            _ = running.waiting().await;
        }
    });
    leave(0)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sage", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(tools::Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        };
        let answer = async {
            let call = Call::new(tool, request.arguments.unwrap_or_default())?;
            Ok(Page::of(&call).result(self.worktrees.run(&call).await?))
        };
        let result = context.ct.run_until_cancelled(answer).await.unwrap_or(Err("the call was cancelled".to_owned()));
        // As a result, a mistake in the arguments reaches the model that can mend it.
        Ok(result.unwrap_or_else(|fault: String| CallToolResult::error(vec![ContentBlock::text(fault)])).into())
    }
}
