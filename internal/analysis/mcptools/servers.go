package mcptools

import (
	"slices"

	"example.com/remit/rawx"
)

const (
	read    = rawx.Read
	action  = rawx.Action
	write   = rawx.Write
	execute = rawx.Execute
)

// playwright is @playwright/mcp. Cookies, routes and recordings span every host, so they belong to the endpoint.
func playwright() []Entry {
	tools := func(names string, entry Entry) []Entry { return each("browser_", names, entry) }
	return slices.Concat(
		tools("navigate", on(Destination, read)),
		tools("navigate_back navigate_forward", on(Shown, read)),
		tools("tabs", on(Shown, read).varying("to open a URL or select a tab, read on it; to close one, write", varyTabs)),
		tools("snapshot take_screenshot find console_messages network_requests network_request pdf_save", on(Page, read, writes("filename"))),
		tools(`wait_for reload generate_locator verify_element_visible verify_text_visible verify_list_visible verify_value
			localstorage_list localstorage_get sessionstorage_list sessionstorage_get annotate`, on(Page, read)),
		tools(`click hover drag press_key handle_dialog
			mouse_move_xy mouse_click_xy mouse_drag_xy mouse_down mouse_up mouse_wheel`, on(Page, action)),
		tools("type", on(Page, write).varying("with submit or slowly, action too", func(e *Entry, r *reader) {
			if r.flag("submit") || r.flag("slowly") {
				e.Capabilities |= action
			}
		})),
		tools(`fill_form select_option resize emulate_media close highlight hide_highlight video_chapter video_show_actions video_hide_actions
			localstorage_set localstorage_delete localstorage_clear sessionstorage_set sessionstorage_delete sessionstorage_clear`, on(Page, write)),
		tools("file_upload", on(Page, write, reads("paths").below())),
		tools("drop", on(Page, write|action, reads("paths").below())),
		tools("evaluate", on(Page, execute, writes("filename"))),
		tools("run_code_unsafe run_code", on(Machine, execute, reads("filename"))),
		tools("resume", on(Endpoint, execute)),
		tools("get_config cookie_list cookie_get route_list start_tracing stop_tracing start_recording stop_recording stop_video", on(Endpoint, read)),
		tools("storage_state start_video", on(Endpoint, read, writes("filename"))),
		tools("cookie_set cookie_delete cookie_clear network_state_set unroute", on(Endpoint, write)),
		tools("set_storage_state", on(Endpoint, write, reads("filename"))),
		tools("route", on(Endpoint, write|execute)),
	)
}

func varyTabs(e *Entry, r *reader) {
	switch operation := r.text("action"); {
	case operation == "list", operation == "new" && r.text("url") == "":
	case operation == "new":
		e.On = Destination
	case operation == "select":
		e.On = Page
	case operation == "close":
		e.On, e.Capabilities = Page, write
	default:
		r.fail("action", "list, new, select or close")
	}
}

// devTools is chrome-devtools-mcp. Its slim set of tools has no way to tell what page it is on.
func devTools() []Entry {
	tools := func(names string, entry Entry) []Entry { return each("", names, entry) }
	const forWorkers = "for a service worker, on the endpoint"
	inWorker := func(e *Entry, r *reader) {
		if r.text("serviceWorkerId") != "" {
			e.On = Endpoint
		}
	}
	app := func(capabilities rawx.Capabilities, urls ...Argument) Entry {
		return Entry{Capabilities: capabilities, On: Endpoint, URLs: urls}
	}
	return slices.Concat(
		tools("new_page navigate", on(Destination, read)),
		tools("navigate_page", on(Destination, read).varying("with initScript, execute too", varyNavigation)),
		tools("list_pages", on(Shown, read)),
		tools(`select_page wait_for list_network_requests get_console_message get_css_styles performance_analyze_insight screencast_stop
			list_webmcp_tools list_3p_developer_tools get_tab_id get_devtools_comments open_devtools reveal_in_devtools`, on(Page, read)),
		tools("list_console_messages", on(Page, read).varying(forWorkers, inWorker)),
		tools("take_screenshot take_snapshot take_heapsnapshot screencast_start performance_start_trace performance_stop_trace",
			on(Page, read, writes("filePath"))),
		tools("get_network_request", on(Page, read, writes("requestFilePath"), writes("responseFilePath"))),
		tools("lighthouse_audit", on(Page, read, writes("outputDirPath"))),
		tools("click click_at drag hover press_key type_text handle_dialog execute_webmcp_tool execute_3p_developer_tool", on(Page, action)),
		tools("fill fill_form emulate resize_page close_page resolve_devtools_comment", on(Page, write)),
		tools("upload_file", on(Page, write, reads("filePaths").below(), reads("filePath").below())),
		tools("evaluate_script", on(Page, execute, reads("sourcePath"), writes("filePath")).varying(forWorkers, inWorker)),
		tools(`get_heapsnapshot_summary get_heapsnapshot_details get_heapsnapshot_class_nodes get_heapsnapshot_dominators
			get_heapsnapshot_duplicate_strings get_heapsnapshot_edges get_heapsnapshot_object_details get_heapsnapshot_retainers
			get_heapsnapshot_retaining_paths analyze_heapsnapshot_contexts query_heapsnapshot_objects close_heapsnapshot`, onFiles(reads("filePath"))),
		tools("compare_heapsnapshots", onFiles(reads("baseFilePath"), reads("currentFilePath"))),
		tools("list_extensions get_os_app_state screenshot", on(Endpoint, read)),
		tools("trigger_extension_action", on(Endpoint, action)),
		tools("uninstall_extension uninstall_pwa", on(Endpoint, write)),
		tools("install_extension", on(Endpoint, execute, reads("path").below())),
		tools("reload_extension evaluate", on(Endpoint, execute)),
		tools("install_pwa", app(write, reads("installUrlOrBundleUrl"))),
		tools("launch_pwa", app(read, reads("url"))),
	)
}

func varyNavigation(e *Entry, r *reader) {
	hasScript := r.text("initScript") != ""
	if hasScript {
		e.Capabilities |= execute
	}
	switch way := r.text("type"); {
	case way == "" || way == "url":
	case way == "reload":
		e.On = Page
	case way != "back" && way != "forward":
		r.fail("type", "url, back, forward or reload")
	case hasScript:
		e.On, e.Capabilities = Endpoint, execute
	default:
		e.On = Shown
	}
}

// filesystem is @modelcontextprotocol/server-filesystem. As for Glob, listing names needs read on the starting folder only.
func filesystem() []Entry {
	tools := func(names string, entry Entry) []Entry { return each("", names, entry) }
	return slices.Concat(
		tools(`read_file read_text_file read_media_file get_file_info
			list_directory list_directory_with_sizes directory_tree search_files`, onFiles(reads("path"))),
		tools("read_multiple_files", onFiles(reads("paths"))),
		tools("write_file create_directory", onFiles(writes("path"))),
		tools("edit_file", onFiles(Argument{Name: "path", Capabilities: read | write}).varying("with dryRun, read only", func(e *Entry, r *reader) {
			if r.flag("dryRun") {
				e.Files = []Argument{reads("path")}
			}
		})),
		tools("move_file", onFiles(
			Argument{Name: "source", Capabilities: read | write, Recursive: true},
			Argument{Name: "destination", Capabilities: write, Recursive: true, movedFrom: "source"},
		)),
		tools("list_allowed_directories", Entry{}),
	)
}
