package cluster

import (
	"net"
	"strings"
	"testing"
)

func TestOnlyThoseWithTheSecretAreSeated(t *testing.T) {
	listener, invite, err := listen(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		t.Errorf("it listens on %v", listener.Addr())
	}
	seated := make(chan []net.Conn)
	go func() {
		conns, _ := admit(t.Context(), listener, invite.Secret, 2)
		seated <- conns
	}()

	silent, err := net.Dial("tcp", invite.Addresses[0])
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	other := invitation{randomBytes(len(invite.Secret)), invite.Addresses}
	if _, err := other.call(0); err == nil || !strings.Contains(err.Error(), "secret") {
		t.Errorf("another session's worker got %v", err)
	}
	var callers [2]net.Conn
	for _, s := range []seat{1, 0} {
		if callers[s], err = invite.call(s); err != nil {
			t.Fatal(err)
		}
		defer callers[s].Close()
	}
	for s, conn := range <-seated {
		if conn.RemoteAddr().String() != callers[s].LocalAddr().String() {
			t.Errorf("seat %d went to %v", s, conn.RemoteAddr())
		}
		conn.Close()
	}
	if _, err := listener.Accept(); err == nil {
		t.Error("it still listens")
	}
}
