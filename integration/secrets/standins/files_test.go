//go:build integration && linux

package standins

import (
	"strings"
	"testing"
)

func TestEachKindOfFile(t *testing.T) {
	w := newWorld(t, map[string]string{
		".env":             "# old: " + key + "\nexport API_KEY=\"sk_live_" + key + "\"\nPORT=4817\n",
		"credentials.json": `{"account": {"id": 12, "token": "` + key + `"}}`,
		"plans.txt":        key, "carved.env": "A=" + key,
		".npmrc":          "save-exact=true\n//npm.example.com/:_authToken=" + key + "\n",
		"../home/.npmrc":  "@corp:registry=https://npm.example.com/\n//npm.example.com/:_authToken=" + key + "\n",
		"../home/app.env": "OUTSIDE=" + key + "\n", "../home/diary": "monday: " + key + "\n", "../home/dotfiles/pypirc": "[corp]\npassword = " + key + "\n",
	}, `mkdir web; ln -s ../.env web/.env; ln -s ~/app.env linked.env; ln -s ~/diary diary.env; ln -s dotfiles/pypirc ~/.pypirc; mkfifo pipe.env`)
	w.person(`remit explain coding >long && mv long remit.yaml; sed -i 's|/proc/\*\*/environ,|& ./plans.txt,|; s|allow: \[./\*\*\]}|allow: [./**], deny: [./carved.env]}|' remit.yaml; remit permissions sync`)
	w.expect("cat .env", 0, "\nexport API_KEY=\"sk_live_remit-stand-in", "\"\nPORT=4817\n", "secrets.reveal")
	w.expect(`python3 -c 'import json; print(json.load(open("credentials.json"))["account"].keys())'`, 0, "['id', 'token']")
	w.expect("wc -c <plans.txt", 0, "0\n", "empty stand-in", "under never")
	w.expect("cat carved.env", 1, "Permission denied")
	w.expect("npm config get save-exact; npm config get @corp:registry; cat .npmrc ~/.npmrc", 0, "true\nhttps://npm.example.com/\n", "_authToken=remit-stand-in")
	w.expect("cat web/.env linked.env ~/.pypirc; cat diary.env pipe.env | wc -c", 0,
		"PORT=4817\nOUTSIDE=remit-stand-in", "[corp]\npassword = remit-stand-in", "\n0\n")
}

func TestAStandInNeverReachesTheRealFile(t *testing.T) {
	const content = "A=" + key + "\n"
	w := newWorld(t, map[string]string{"api/.env": content}, "")
	for _, line := range []string{
		"sed -i s/A/B/ api/.env", "cp api/.env copy && mv copy api/.env", "cp api/.env copy && cp -f copy api/.env", "echo B=1 >>api/.env",
		"cp -r api new && rm -r api && mv new api", "tar cf all.tar api && tar xf all.tar",
	} {
		if output, code := w.confined(line); code == 0 || w.Read("api/.env") != content {
			t.Fatalf("%s: exit code %d, the file holds %q:\n%s", line, code, w.Read("api/.env"), output)
		}
	}
}

func TestFilesThatComeAndGoFailNoCall(t *testing.T) {
	w := newWorld(t, nil, "")
	build := w.Command("bash", "-c", "mkdir -p out; while [ ! -e stop ]; do for i in 1 2 3 4 5 6; do echo x >out/$i.pem; done; rm out/*.pem; done")
	if err := build.Start(); err != nil {
		t.Fatal(err)
	}
	for range 60 {
		if output := w.expect("echo ran", 0); !strings.HasPrefix(output, "ran") {
			t.Error(output)
		}
	}
	w.Write("stop", "")
	if err := build.Wait(); err != nil {
		t.Error(err)
	}
}
