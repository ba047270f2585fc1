package jupyter

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/ripple-hpc/ripple/kernel/jupyter/zmtp"
)

func FuzzMessage(f *testing.F) {
	f.Add([]byte(`id|` + delimiter[:4] + `|x`))
	f.Add([]byte("id\x00" + delimiter + "\x00\x00" + `{"msg_id":"1","msg_type":"execute_request"}` + "\x00{}\x00 {}\x00" + `{"code":"1"}`))
	f.Fuzz(func(t *testing.T, frames []byte) {
		message := zmtp.Message(bytes.Split(frames, []byte{0}))
		signed, _ := newCodec("", "key")
		if _, err := signed.decode(message); err == nil {
			t.Error("it was taken without a signature")
		}
		open, _ := newCodec("", "")
		r, err := open.decode(message)
		if err != nil {
			return
		}
		reply, _ := signed.encode(nil, r, "reply", json.RawMessage(r.content))
		if back, err := signed.decode(reply); err != nil || back.parent == "" {
			t.Errorf("its reply reads as %+v, %v", back, err)
		}
	})
}
