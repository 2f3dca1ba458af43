package directory

import "errors"

func (t toolCall) bash() {
	t.record.Refuse(errors.New("this build cannot judge shell commands"), t.Input.Command)
}
