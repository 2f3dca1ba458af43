package claudecode

import "example.com/remit/internal/client/protocol"

// knownArguments lists the arguments that are either judged or known to name no resource.
func knownArguments(tool string) (names string, isKnown bool) {
	switch tool {
	case "Bash", "PowerShell":
		names = "command timeout description run_in_background dangerouslyDisableSandbox"
	case "Monitor":
		names = "command ws description timeout_ms persistent"
	case "Read":
		names = "file_path offset limit pages allow_large"
	case "Write":
		names = "file_path content"
	case "Edit", "MultiEdit":
		names = "file_path old_string new_string replace_all edits"
	case "NotebookEdit":
		names = "notebook_path cell_id new_source cell_type edit_mode"
	case "LSP":
		names = "filePath operation line character query"
	case "Glob":
		names = "pattern path"
	case "Grep":
		names = "pattern path glob type output_mode -A -B -C context -n -i -o head_limit offset multiline"
	case "WebFetch":
		names = "url prompt offset"
	case "WebSearch":
		names = "query allowed_domains blocked_domains"
	case "ReadMcpResourceTool", "ReadMcpResourceDirTool", "ListMcpResourcesTool", "RefreshMcpTools":
		names = "server uri"
	case "Agent", "Task":
		names = "description prompt subagent_type model effort run_in_background name team_name mode isolation"
	case "ListAgents":
		names = "channel q cursor"
	case "SendMessage":
		names = "to summary message notify_when_idle type recipient content"
	case "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TodoWrite":
		names = "taskId subject description activeForm status addBlocks addBlockedBy owner metadata todos"
	case "TaskOutput", "TaskStop", "BashOutput", "KillShell":
		names = "task_id shell_id bash_id block timeout filter"
	case "Skill":
		names = "skill args"
	case "ToolSearch":
		names = "query max_results"
	case "EnterWorktree", "ExitWorktree":
		names = "name path action discard_changes"
	case "EnterPlanMode", "ExitPlanMode":
		names = "allowedPrompts plan planFilePath"
	case "AskUserQuestion":
		names = "questions answers annotations metadata"
	case "ScheduleWakeup":
		names = "delaySeconds reason prompt stop noop"
	case "CronCreate", "CronDelete", "CronList":
		names = "cron prompt recurring durable id"
	case "ReportFindings":
		names = "level findings"
	case "StructuredOutput":
		names = protocol.AnyArguments
	case "Workflow":
		names = "script scriptPath name description title args resumeFromRunId"
	case "Artifact":
		names = `action file_path file_paths out_dir favicon icon limit page_token search scope title description label url prompt force pin
			asset_id after origin capabilities contract`
	case "Projects":
		names = "method path content local_path present_to_user query n"
	case "RemoteTrigger":
		names = "action trigger_id session_id cursor body"
	case "PushNotification":
		names = "message status"
	case "ProposeSkills", "ProposeGoal":
		names = "proposals condition ask_user"
	case "OfferChromeSetup", "ShowOnboardingRolePicker", "ReadNotifications":
		names = "reason"
	}
	return names, names != ""
}
