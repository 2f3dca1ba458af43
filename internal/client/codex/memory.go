package codex

import "example.com/remit/internal/analysis/memory"

// memoryFormat has no imports, but Codex follows a memory file that is a link.
var memoryFormat = memory.Format{Names: []string{"AGENTS.md", "AGENTS.override.md", ".codex/AGENTS.md", ".codex/AGENTS.override.md"}}
