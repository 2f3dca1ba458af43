package programs

import (
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const sshOptions = "+46CqvB -i=read -F=code -J= -o= -c= "

var networkPrograms = []Program{
	{Names: "curl", Options: `+sSfLkviIgGN46#q0Z --silent --show-error --fail --fail-with-body --location --insecure --verbose --include --head --globoff --get --no-buffer
		--compressed --progress-bar --no-progress-meter --http1.0 --http1.1 --http2 --tlsv1.2 --tlsv1.3 --ipv4 --ipv6 --path-as-is --create-dirs --parallel -V!info -h!info
		--retry= --retry-delay= --retry-max-time= --retry-connrefused --retry-all-errors -m,--max-time= --connect-timeout= --max-redirs= --max-filesize= --limit-rate=
		--proto= --noproxy= -r,--range= -C,--continue-at= -A,--user-agent= -e,--referer= -u,--user= --oauth2-bearer= -X,--request= -H,--header= -w,--write-out= --url= --url-query=
		-d,--data,--data-ascii= --data-binary= --data-raw= --data-urlencode= --json= -F,--form= --form-string= -T,--upload-file=read -b,--cookie= -c,--cookie-jar=write
		-o,--output= -O,--remote-name --remote-name-all --output-dir= -J,--remote-header-name!execute -D,--dump-header=write --stderr=write --trace=write --trace-ascii=write
		--etag-save=write --etag-compare=read --libcurl=write --cacert=read --capath=list -E,--cert=read --key=read --netrc-file=read -n,--netrc -x,--proxy,--preproxy=
		--socks5,--socks5-hostname,--socks4= --doh-url=url -K,--config=names --unix-socket=edit!action --resolve=code --connect-to=code --variable=code -:,--next`, then: curl},
	{Names: "wget", Options: `+qvcNS46 -nv -nc --quiet --verbose --continue --timestamping --server-response --spider --show-progress --no-check-certificate --progress= -t,--tries=
		-T,--timeout= -w,--wait= -U,--user-agent= --header= --user= --password= --max-redirect= --method= --post-data,--body-data= --post-file,--body-file=read
		-O,--output-document=write -o,--output-file=write -a,--append-output=write -P,--directory-prefix= --load-cookies=read --save-cookies=write --ca-certificate=read
		-i,--input-file=names --config=names -e,--execute=code --use-askpass=code -r,--recursive -m,--mirror -np,--no-parent -l,--level= -H,--span-hosts!execute
		--content-disposition!execute`, then: wget},
	{Names: "ssh", Options: sshOptions + "+AaTtNnfxX -V!info -p= -l= -L= -R= -D= -E=write", traits: ordered | interpreter, then: ssh},
	{Names: "scp sftp", Options: sshOptions + "+rpO3 -P= -l= -S=code -b=names", then: remoteCopy},
	{Names: "rsync", Options: `-a,--archive -r,--recursive -L,--copy-links -n,--dry-run +vzhPqlptgoDucimxHW --verbose --compress --human-readable --progress --partial --quiet
		--update --checksum --stats --itemize-changes --ignore-existing --size-only --mkpath --info= --chmod= --bwlimit= --timeout= --exclude= --include= --exclude-from=read
		--delete,--delete-after,--delete-before,--delete-excluded --remove-source-files --log-file=write --files-from=names -e,--rsh= --rsync-path=code`, then: remoteCopy},
	{Names: "nc ncat netcat telnet", Options: "+zvnuN46 -w= -q= -e,--exec=shell -c,--sh-exec=shell", Operands: handled, traits: interpreter, then: func(r *run) {
		if len(r.operands) > 0 {
			port, _ := policy.ParsePort(joinWords(r.operands[1:]).Text)
			r.Record.ConnectAt(r.Dir, r.operands[0], port, rawx.Read|rawx.Action)
		}
	}},
	{Names: "socat", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "ping dig host nslookup", Options: "+46nq -c= -W= -t= -i= -f=names", Operands: handled, then: func(r *run) {
		for _, operand := range r.operands {
			if !strings.HasPrefix(operand.Text, "+") && !among("A AAAA MX NS TXT CNAME SOA", operand.Text) {
				r.Record.Connect(r.Dir, operand.With(strings.TrimPrefix(operand.Text, "@")), rawx.Read)
			}
		}
	}},
	gh, docker, kubectl,
}
