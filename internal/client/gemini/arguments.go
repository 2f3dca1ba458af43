package gemini

// knownArguments lists the arguments that are either judged or known to name no resource.
func knownArguments(tool string) (names string, isKnown bool) {
	switch tool {
	case "run_shell_command":
		names = "command description dir_path is_background delay_ms"
	case "read_file":
		names = "file_path start_line end_line"
	case "write_file":
		names = "file_path content"
	case "replace":
		names = "file_path instruction old_string new_string allow_multiple"
	case "list_directory":
		names = "dir_path ignore file_filtering_options"
	case "glob":
		names = "pattern dir_path case_sensitive respect_git_ignore respect_gemini_ignore"
	case "grep_search", "search_file_content":
		names = `pattern dir_path include include_pattern exclude_pattern names_only case_sensitive fixed_strings context after before
			no_ignore max_matches_per_file total_max_matches`
	case "read_many_files":
		names = "include exclude recursive useDefaultExcludes file_filtering_options"
	case "web_fetch":
		names = "prompt url"
	case "google_web_search":
		names = "query"
	case "invoke_agent":
		names = "agent_name prompt"
	case "read_background_output", "list_background_processes":
		names = "pid lines delay_ms"
	case "activate_skill":
		names = "name"
	case "get_internal_docs":
		names = "path" // among the client's own pages
	case "list_mcp_resources":
		names = "serverName"
	case "ask_user":
		names = "questions"
	case "enter_plan_mode", "exit_plan_mode":
		names = "reason plan_filename"
	case "write_todos", "update_topic", "complete_task":
		names = "todos title summary strategic_intent result"
	case "tracker_create_task", "tracker_update_task", "tracker_get_task", "tracker_list_tasks", "tracker_add_dependency", "tracker_visualize":
		names = "id title description type status parentId dependencies taskId dependencyId"
	default:
		return "", false
	}
	return names + " wait_for_previous", true
}
