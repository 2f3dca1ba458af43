package sandbox

import (
	"testing"
)

func FuzzApprovalMeansTheSameWhenWrittenAgain(f *testing.F) {
	f.Add("read,write=path:/a/../b=c/")
	f.Add("action=host:EXAMPLE.com.")
	f.Add("read=path:relative")
	f.Fuzz(func(t *testing.T, words string) {
		first, err := ParseApproval(words)
		if err != nil {
			return
		}
		second, err := ParseApproval(first.Capabilities.String() + "=" + first.Resource.String())
		if err != nil || second.Capabilities != first.Capabilities || second.Resource.String() != first.Resource.String() {
			t.Errorf("%+v became %+v (%v)", first, second, err)
		}
	})
}
