package programs

// differences returns the options in which a program, or a subcommand under its usual name, differs from the description
// that it shares with others. They are looked up first.
func differences(command string) string {
	switch command {
	case "fmt":
		return "-t,--tagged-paragraph -g,--goal="
	case "caffeinate":
		return "+msu -t= -w="
	case "ping":
		return "-f"
	case "pnpm":
		return "-w,--workspace-root -r,--recursive --parallel --stream --if-present"
	case "git am", "git cherry-pick", "git revert":
		return "-s,--signoff --strategy="
	case "git format-patch":
		return "-n,--numbered --base= --cc="
	case "git pull":
		return "-j,--jobs=?"
	case "git shortlog":
		return "-c,--committer"
	case "docker ps", "podman ps":
		return "-f,--filter= -n,--last="
	case "docker images", "podman images":
		return "-f,--filter="
	case "docker inspect", "docker version", "docker info", "podman inspect", "podman version", "podman info":
		return "-f,--format="
	case "kubectl run", "oc run":
		return "-l,--labels="
	case "uv add":
		return "--editable --script=edit -m,--marker= -r,--requirements=read -c,--constraints=read"
	case "uv sync":
		return "--script=read"
	case "uv publish":
		return "-p,--password="
	}
	return ghDifferences(command)
}

// ghDifferences is mostly about letters, which gh gives out anew for each verb.
func ghDifferences(command string) string { //nolint:gocyclo,cyclop // It is a table.
	switch command {
	case "gh auth":
		return "-h,--hostname="
	case "gh config":
		return "-h,--host="
	case "gh status":
		return "-e,--exclude= -o,--org="
	case "gh search":
		return "--comments="
	case "gh gist create":
		return "-d,--desc= -f,--filename="
	case "gh gist edit":
		return "-d,--desc= -f,--filename= -a,--add=read -r,--remove="
	case "gh issue close":
		return "-c,--comment= -r,--reason="
	case "gh issue reopen", "gh pr close", "gh pr reopen":
		return "-c,--comment="
	case "gh issue create", "gh issue edit", "gh pr edit":
		return "-m,--milestone="
	case "gh issue develop":
		return "-b,--base= -c,--checkout -l,--list -n,--name="
	case "gh issue lock", "gh pr lock":
		return "-r,--reason="
	case "gh label create", "gh label edit":
		return "-c,--color= -d,--description= -n,--name="
	case "gh pr create":
		return "-d,--draft -m,--milestone= -r,--reviewer="
	case "gh pr diff":
		return "-e,--exclude="
	case "gh pr review":
		return "-a,--approve -r,--request-changes"
	case "gh pr status":
		return "-c,--conflict-status"
	case "gh release create", "gh pr revert":
		return "-d,--draft"
	case "gh release verify", "gh release verify-asset", "gh repo read-dir", "gh repo read-file":
		return "-t,--template="
	case "gh repo deploy-key":
		return "-t,--title,--template="
	case "gh repo autolink":
		return "-n,--numeric -t,--template="
	case "gh repo create":
		return "-c,--clone -d,--description= -h,--homepage= -l,--license= -r,--remote= -s,--source=list -t,--team="
	case "gh repo edit":
		return "-d,--description= -h,--homepage= --template"
	case "gh repo list":
		return "-l,--language="
	case "gh repo sync":
		return "-b,--branch= -s,--source="
	case "gh run list":
		return "-a,--all -c,--commit= -w,--workflow="
	case "gh run rerun":
		return "-d,--debug"
	case "gh run view":
		return "-a,--attempt="
	case "gh secret list", "gh secret set", "gh secret delete":
		return "-a,--app= -e,--env= -o,--org= -r,--repos= -u,--user"
	case "gh variable list", "gh variable get", "gh variable set":
		return "-e,--env= -o,--org= -r,--repos="
	case "gh workflow list":
		return "-a,--all"
	case "gh workflow run":
		return "--json -f,--raw-field= -F,--field=field -r,--ref="
	}
	return ""
}

// bsdDifferences returns those in which a program that comes with macOS differs from GNU's.
func bsdDifferences(name string) string {
	switch name {
	case "base64":
		return "-i,--input=read -b,--break="
	case "bc":
		return "-e,--expression= -f,--file=read"
	case "cksum", "sum":
		return "-o="
	case "cp":
		return "+cNSX"
	case "date":
		return "-f= -r= -z= -n"
	case "du":
		return "+Agnrl -I="
	case "fmt":
		return "+mnp -t= -d= -l="
	case "install":
		return "+SU -B= -D= -f= -h= -l= -T= -M=write -N=list"
	case "ls":
		return "+ITwPW -D="
	case "md5":
		return "-s,--string= -c,--check="
	case "mktemp":
		return "-t="
	case "sed":
		return "+alH -i,-I="
	case "split":
		return "-c -p="
	case "stat":
		return "+Flnqrs -f= -t="
	case "tail":
		return "-b=!cuts"
	case "touch":
		return "-A="
	case "xargs":
		return "-R= -S="
	}
	return ""
}
