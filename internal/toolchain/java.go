package toolchain

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
)

// javaFolders hold several JVMs each, among which a build tool may choose.
var javaFolders = []place{
	"$SDKMAN_DIR/candidates/java|~/.sdkman/candidates/java", "~/.jdks", "$GRADLE_USER_HOME/jdks",
	"$MISE_DATA_DIR/installs/java|$XDG_DATA_HOME/mise/installs/java", "$ASDF_DATA_DIR/installs/java|~/.asdf/installs/java",
}

// findJavaSettings notes the files in which each JVM looks for a proxy and for whom to trust, since it ignores the usual variables.
func (s *survey) findJavaSettings(programFolders []string) {
	homes, folders := []string{s.getenv("JAVA_HOME")}, []string{"/usr/lib/jvm"}
	for _, folder := range programFolders {
		homes = append(homes, path.Dir(path.Dir(s.resolve(folder+"/java").name)))
	}
	for _, p := range javaFolders {
		folders = append(folders, p.in(s.getenv))
	}
	for _, folder := range folders {
		for _, entry := range list(folder) {
			homes = append(homes, folder+"/"+entry.Name())
		}
	}
	for _, home := range slices.DeleteFunc(homes, func(home string) bool { return !path.IsAbs(home) }) {
		for _, name := range []string{"/lib/security/cacerts", "/jre/lib/security/cacerts"} {
			if t := s.resolve(home + name); t.isFile() && !s.request.IsWritable(t.name) {
				s.javaStores = append(s.javaStores, t.name)
			}
		}
		for _, name := range []string{"/conf/net.properties", "/lib/net.properties", "/jre/lib/net.properties"} {
			if t := s.resolve(home + name); t.isFile() && !s.examined[t.name] && !s.request.IsWritable(t.name) {
				s.examined[t.name] = true
				s.javaSettings = append(s.javaSettings, Fact{Kind: s.kind, Path: t.name, Form: File, Text: withoutCredentials(t.name, readStart(t.name, largestSettings))})
			}
		}
	}
}

// JavaProxy returns the properties, as "key=value", that send a JVM through a proxy.
func JavaProxy(proxy netip.AddrPort) (properties []string) {
	for _, scheme := range []string{"http", "https"} {
		properties = append(properties, fmt.Sprint(scheme, ".proxyHost=", proxy.Addr()), fmt.Sprint(scheme, ".proxyPort=", proxy.Port()))
	}
	return properties
}
