package git

import "cmp"

// PersonalConfigs returns the config files that git reads in every repository, apart from their includes.
func PersonalConfigs(getenv Getenv) []string {
	return append([]string{systemConfig(getenv)}, userConfigs(getenv)...)
}

// PersonalFiles returns the user's ignore and attributes files, which git reads unless its config names others.
func PersonalFiles(getenv Getenv) []string {
	folder := cmp.Or(getenv("XDG_CONFIG_HOME"), getenv("HOME")+"/.config")
	return []string{folder + "/git/ignore", folder + "/git/attributes"}
}

// SettingsIn returns the settings of one config file, and none if git would refuse it.
func SettingsIn(file string) Config {
	settings, _ := readConfigFile(file)
	return settings
}

// Value is what a key's value stands for.
type Value int

const (
	// OtherValue names nothing that git opens, or else a credential, such as a key or the helper that fetches one.
	OtherValue Value = iota
	// FileValue is a file that git reads.
	FileValue
	// FolderValue is a folder that git reads.
	FolderValue
	// CommandValue is a command that git runs on a repository's files.
	CommandValue
)

// ValueOf returns what a key's value stands for.
func ValueOf(key string) Value {
	section, _, variable := splitKey(key)
	switch {
	case among(`core.excludesfile core.attributesfile commit.template mailmap.file blame.ignorerevsfile diff.orderfile format.signaturefile
		gpg.ssh.allowedsignersfile gpg.ssh.revocationfile fsck.skiplist fetch.fsck.skiplist`, key), section == "http" && variable == "sslcainfo":
		return FileValue
	case among("core.hookspath init.templatedir", key), section == "http" && variable == "sslcapath":
		return FolderValue
	case namesDriver(key), NamesOptionalProgram(key), section == "alias", key == "interactive.difffilter",
		among("difftool mergetool trailer", section) && among("cmd command path", variable):
		return CommandValue
	default:
		return OtherValue
	}
}
