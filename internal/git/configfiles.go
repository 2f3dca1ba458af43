package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const (
	// maxIncludeDepth is git's own limit.
	maxIncludeDepth = 10
	// maxConfigReads bounds the work on files that include each other many times, or on many undecided conditions.
	maxConfigReads = 2000
	// SystemConfig is the system's config file, unless git was installed under a prefix that has its own.
	SystemConfig = "/etc/gitconfig"
)

// UserConfig returns the file that `git config --global` writes.
func UserConfig(getenv Getenv) string {
	return cmp.Or(getenv("GIT_CONFIG_GLOBAL"), getenv("HOME")+"/.gitconfig")
}

// ConfigFile returns the config file that all of the repository's work trees share.
func (r Repo) ConfigFile() string { return r.CommonDir + "/config" }

// Configs returns each config that git may read in the repository, or outside any if r is the zero Repo,
// while a branch is checked out. There is just one, unless an include has a condition that cannot be decided.
func (r Repo) Configs(branch string, getenv Getenv) ([]Config, error) {
	reader := configReader{repo: r, branch: branch, getenv: getenv}
	return reader.readAll()
}

// PersonalConfig is the first of [Repo.Configs], without the repository's own files and those that an agent could have written.
func (r Repo) PersonalConfig(getenv Getenv, isWritable func(file string) bool) (Config, error) {
	reader := configReader{repo: r, branch: r.Branch(getenv), getenv: getenv, isPersonal: true, skips: isWritable}
	configs, err := reader.readAll()
	if err != nil {
		return nil, err
	}
	return configs[0], nil
}

// OwnConfig returns the settings of [Repo.ConfigFile] alone.
func (r Repo) OwnConfig() (Config, error) { return readConfigFile(r.ConfigFile()) }

// configReader reads git's config files in git's order.
type configReader struct {
	repo       Repo
	branch     string
	getenv     Getenv
	isPersonal bool
	// skips, if set, names the files to leave out.
	skips func(file string) bool
	// pending holds settings that git is about to add to the repository's own file.
	pending Config

	parsed map[string]Config
	reads  int

	// assumed holds the outcome that this pass takes for each undecided condition, and open the first that has none.
	assumed map[condition]bool
	open    *condition
	// urls are those of the remotes, and wantsURLs is set once a condition has asked for them.
	urls      []string
	wantsURLs bool
	config    Config
}

func (c *configReader) readAll() ([]Config, error) {
	c.parsed, c.assumed = map[string]Config{}, map[condition]bool{}
	configs, err := c.readOutcomes()
	if err != nil {
		return nil, fmt.Errorf("git's config cannot be read: %w", err)
	}
	return configs, nil
}

// readOutcomes reads the config once for each outcome of the conditions that are still undecided.
func (c *configReader) readOutcomes() (configs []Config, err error) {
	c.open, c.urls, c.wantsURLs = nil, nil, false
	if err = c.readSources(); err == nil && c.wantsURLs {
		// A file that is included for a URL may set none, so the first pass has found them all.
		for _, name := range c.config.subsections("remote") {
			c.urls = append(c.urls, c.config.All("remote."+name+".url")...)
		}
		err = c.readSources()
	}
	if err != nil || c.open == nil {
		return []Config{c.config}, err
	}
	open := *c.open
	defer delete(c.assumed, open)
	for _, outcome := range [...]bool{false, true} {
		c.assumed[open] = outcome
		more, err := c.readOutcomes()
		if err != nil {
			return nil, err
		}
		configs = append(configs, more...)
	}
	return configs, nil
}

func (c *configReader) readSources() error {
	c.config = nil
	if !isTrue(c.getenv("GIT_CONFIG_NOSYSTEM")) {
		if err := c.read(systemConfig(c.getenv), 0); err != nil {
			return err
		}
	}
	for _, file := range userConfigs(c.getenv) {
		// Git passes over these alone if it may not read them.
		if _, err := c.parse(file); errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err := c.read(file, 0); err != nil {
			return err
		}
	}
	if err := c.readRepository(); err != nil {
		return err
	}
	settings, err := settingsInVariables(c.getenv)
	if err != nil {
		return err
	}
	return c.add(slices.Concat(c.pending, settings), "", 0)
}

func (c *configReader) readRepository() error {
	if c.repo.GitDir == "" || c.isPersonal {
		return nil
	}
	if err := c.read(c.repo.ConfigFile(), 0); err != nil {
		return err
	}
	// Git takes extensions from this file alone, and only if it gives a version.
	if own := c.parsed[c.repo.ConfigFile()]; own.isOn("extensions.worktreeconfig") && own.Get("core.repositoryformatversion") != "" {
		return c.read(c.repo.GitDir+"/config.worktree", 0)
	}
	return nil
}

func (c *configReader) read(file string, depth int) error {
	if c.reads++; c.reads > maxConfigReads || depth > maxIncludeDepth {
		return fmt.Errorf("there are too many includes on the way to %s", file)
	}
	settings, err := c.parse(file)
	if err != nil || len(settings) == 0 || c.skips != nil && c.skips(file) {
		return err
	}
	return c.add(settings, file, depth)
}

// add takes in the settings of a file, or of variables if file is "", and what they include.
func (c *configReader) add(settings Config, file string, depth int) error {
	for _, setting := range settings {
		c.config = append(c.config, setting)
		included, err := c.included(setting, file)
		if included != "" {
			err = c.read(included, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *configReader) parse(file string) (settings Config, err error) {
	settings, isParsed := c.parsed[file]
	if !isParsed {
		if settings, err = readConfigFile(file); err == nil {
			c.parsed[file] = settings
		}
	}
	return settings, err
}

// readConfigFile returns the settings of one file, which has none if it is missing.
func readConfigFile(file string) (Config, error) {
	if !path.IsAbs(file) {
		return nil, fmt.Errorf("%s is not an absolute path", file)
	}
	text, err := readText(file)
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	settings, err := parseConfig(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return settings, nil
}

// systemConfig infers the path that is compiled into git from where the git on PATH is installed.
func systemConfig(getenv Getenv) string {
	if file := getenv("GIT_CONFIG_SYSTEM"); file != "" {
		return file
	}
	for _, folder := range filepath.SplitList(getenv("PATH")) {
		if _, err := os.Stat(folder + "/git"); err != nil || !path.IsAbs(folder) {
			continue
		}
		if file := path.Join(folder, "..", SystemConfig); mayExist(file) {
			return file
		}
		break
	}
	return SystemConfig
}

func userConfigs(getenv Getenv) (files []string) {
	if file := getenv("GIT_CONFIG_GLOBAL"); file != "" {
		return []string{file}
	}
	home := getenv("HOME")
	if folder := getenv("XDG_CONFIG_HOME"); folder != "" {
		files = append(files, folder+"/git/config")
	} else if home != "" {
		files = append(files, home+"/.config/git/config")
	}
	if home != "" {
		files = append(files, UserConfig(getenv))
	}
	return files
}
