package git

import (
	"os"
	"testing"
)

func TestAnEmptyGitFolderHidesNoRepositoryAndMakesNoneOfTheTemporaryFolder(t *testing.T) {
	root := folderWith(t, map[string]string{"mono/.git/HEAD": "", "mono/app/file": "", "plain/file": ""})
	t.Setenv("TMPDIR", root)
	for _, dir := range []string{root, root + "/mono/app"} {
		if err := os.Mkdir(dir+"/.git", 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if repo, _ := Find(root + "/mono/app"); repo.Top != root+"/mono" {
		t.Errorf("the repository is %+v", repo)
	}
	if repo, found := Find(root + "/plain"); found {
		t.Errorf("found %+v", repo)
	}
}
