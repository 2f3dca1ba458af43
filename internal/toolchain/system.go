package toolchain

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// settingsFolder holds the system's settings.
var settingsFolder = "/etc"

// keyFolders are those of its folders in which services keep keys, in forms that cannot be recognised and under any mode.
var keyFolders = []string{
	"NetworkManager", "ceph", "containerd", "credstore", "docker", "ipsec.d", "kubernetes", "letsencrypt", "netplan", "openvpn", "rancher",
	"secrets", "ssh", "wireguard", "wpa_supplicant",
}

// systemData is what else tools ask of the system: their limits, and what is installed.
var systemData = []string{"/sys/fs/cgroup", "/var/cache/fontconfig", "/var/lib/dpkg", "/var/lib/texmf"}

// largestText is the size past which a file that no tool names as its settings is data, such as a table or a bundle of certificates.
const largestText = 128 << 10

// clockTick is how long two changes can lie apart and still get the same time.
const clockTick = 20 * time.Millisecond

// systemScan is the outcome of reading every file. It is kept on disk, since that takes far longer than listing them.
type systemScan struct {
	// Changed is the latest time at which a file or folder changed, in Unix nanoseconds.
	Changed int64
	// Holding are the files that hold a credential.
	Holding []string
}

// findSystemSettings shows what every user of the machine may read of its settings, without the credentials.
func (s *survey) findSystemSettings() {
	for _, name := range systemData {
		s.open(name)
	}
	s.watch(settingsFolder)
	var scan, kept systemScan
	files := s.listSettings(settingsFolder, unix.S_IROTH|unix.S_IXOTH, &scan.Changed)
	record := filepath.Join(s.stateFolder, "system-settings.json")
	if s.stateFolder != "" && json.Unmarshal([]byte(readStart(record, largestSettings)), &kept) == nil && kept.Changed == scan.Changed {
		files = kept.Holding
	}
	scan.Holding = slices.DeleteFunc(files, func(name string) bool { return !s.redact(name, withoutCredentials) })
	isSettled := s.started.Sub(time.Unix(0, scan.Changed)) > clockTick
	if content, err := json.Marshal(scan); err == nil && s.stateFolder != "" && kept.Changed != scan.Changed && isSettled {
		// A record that is missing or torn only costs time.
		_ = os.WriteFile(record, content, 0o600)
	}
	s.add(settingsFolder, Tree)
}

// listSettings closes what is private, and returns the files that remain to be read.
// The mode is that of an open folder: what withholds from others a right that it gives them is private.
func (s *survey) listSettings(folder string, mode uint32, changed *int64) (files []string) {
	for _, entry := range list(folder) {
		name := folder + "/" + entry.Name()
		var info unix.Stat_t
		// A link is judged by where it leads.
		if entry.Type() == fs.ModeSymlink || isInBaseline(name) || unix.Lstat(name, &info) != nil {
			continue
		}
		*changed = max(*changed, info.Ctim.Nano())
		switch withheld := mode &^ uint32(info.Mode); { //nolint:unconvert // It is narrower on a Mac.
		case withheld&unix.S_IROTH != 0, entry.IsDir() && (withheld&unix.S_IXOTH != 0 || entry.Name() == ".git"),
			isKeyName(entry.Name()), path.Base(folder) == "etc" && slices.Contains(keyFolders, entry.Name()):
			// Where one file is private, the next may be.
			s.watch(path.Dir(name))
			s.add(name, Closed)
		case entry.IsDir():
			files = append(files, s.listSettings(name, mode, changed)...)
		case entry.Type().IsRegular() && info.Size <= largestText:
			files = append(files, name)
		}
	}
	return files
}
