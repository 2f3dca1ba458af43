package codex

// knownArguments lists the arguments that are either judged or known to name no resource.
func knownArguments(tool string) (names string, isKnown bool) {
	switch withoutNamespace(tool) {
	case "Bash", "apply_patch":
		names = "command"
	case "view_image":
		names = "path detail"
	case "read_mcp_resource", "list_mcp_resources", "list_mcp_resource_templates":
		names = "server uri cursor"
	case "tool_search":
		names = "query limit"
	case "update_plan", "create_goal", "get_goal", "update_goal":
		names = "explanation plan objective token_budget status"
	case "spawn_agent":
		names = "message task_name agent_type model reasoning_effort fork_turns fork_context"
	case "resume_agent", "followup_task", "wait_agent", "close_agent", "interrupt_agent", "send_input", "send_message":
		names = "id target targets message interrupt timeout_ms"
	case "list_agents", "list_agent_models":
		names = "path_prefix" // of agents' names
	case "request_user_input", "request_user_input_async", "send_message_to_user_async", "request_permissions":
		names = "questions message permissions reason"
	case "clocksleep", "clockcurr_time":
		names = "duration_ms"
	}
	return names, names != ""
}
