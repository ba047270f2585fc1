package cluster

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

// An invitation tells the ranks where the session listens. It goes to rank 0 on the launcher's standard input, and on
// from there through MPI, so that the secret is in no command line, environment or file.
type invitation struct {
	Secret    []byte
	Addresses []string
}

// A seat is one of a rank's two connections: first come all those for requests and replies, and then those for cancellations.
type seat uint32

const (
	nonceBytes = 16
	// handshakeTime is how long a stranger can hold a connection.
	handshakeTime = 10 * time.Second
)

// keepAlive finds out that a host has gone without a word.
func keepAlive() net.KeepAliveConfig {
	return net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 5 * time.Second, Count: 5}
}

// listen opens a port for the ranks of one job: on the loopback, or on every interface if some ranks are remote.
func listen(ctx context.Context, remote bool) (net.Listener, invitation, error) {
	address, hosts := "127.0.0.1:0", []string{"127.0.0.1"}
	if remote {
		address = ":0"
		for _, ip := range ownAddresses() {
			if ip.IsGlobalUnicast() {
				hosts = append(hosts, ip.String())
			}
		}
	}
	listener, err := (&net.ListenConfig{KeepAliveConfig: keepAlive()}).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, invitation{}, fmt.Errorf("there is no port for the ranks to call: %w", err)
	}
	invite := invitation{Secret: randomBytes(sha256.Size)}
	for _, host := range hosts {
		invite.Addresses = append(invite.Addresses, net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)))
	}
	return listener, invite, nil
}

func ownAddresses() (ips []net.IP) {
	addresses, _ := net.InterfaceAddrs() // without them, only the loopback is offered
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			ips = append(ips, network.IP)
		}
	}
	return ips
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // it never fails
	return data
}

// prove shows each side that the other knows the secret, without sending it. The worker's word is its seat, and the
// session's is empty. It returns the other side's word.
func prove(conn net.Conn, secret, word []byte, otherBytes int) ([]byte, error) {
	if err := conn.SetDeadline(time.Now().Add(handshakeTime)); err != nil {
		return nil, err
	}
	trade := func(ours []byte, n int) ([]byte, error) {
		theirs := make([]byte, n)
		_, err := conn.Write(ours)
		if err == nil {
			_, err = io.ReadFull(conn, theirs)
		}
		return theirs, err
	}
	// The greetings differ in length, so one side's proof never serves as the other's.
	proof := func(from, to []byte) []byte {
		mac := hmac.New(sha256.New, secret)
		fmt.Fprintf(mac, "%x %x", from, to)
		return mac.Sum(nil)
	}
	ours := append(randomBytes(nonceBytes), word...)
	theirs, err := trade(ours, nonceBytes+otherBytes)
	if err != nil {
		return nil, err
	}
	claim, err := trade(proof(ours, theirs), sha256.Size)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(claim, proof(theirs, ours)) {
		return nil, errors.New("it does not know this session's secret")
	}
	return theirs[nonceBytes:], conn.SetDeadline(time.Time{})
}

// admit fills the seats with connections that prove themselves, and then stops listening.
// If ctx ends first, it returns those that it has.
func admit(ctx context.Context, listener net.Listener, secret []byte, seats int) ([]net.Conn, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer listener.Close()
	type arrival struct {
		conn net.Conn
		seat seat
	}
	arrivals := make(chan arrival)
	greet := func(conn net.Conn) {
		if word, err := prove(conn, secret, nil, binary.Size(seat(0))); err == nil {
			select {
			case arrivals <- arrival{conn, seat(binary.LittleEndian.Uint32(word))}:
				return
			case <-ctx.Done():
			}
		}
		conn.Close()
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				cancel(fmt.Errorf("the session cannot take a rank's call (each needs two files; see ulimit -n): %w", err))
				return
			}
			go greet(conn)
		}
	}()
	conns := make([]net.Conn, seats)
	for seated := 0; seated < seats; {
		select {
		case a := <-arrivals:
			if int(a.seat) >= seats || conns[a.seat] != nil {
				a.conn.Close()
				continue
			}
			conns[a.seat] = a.conn
			seated++
		case <-ctx.Done():
			return conns, context.Cause(ctx)
		}
	}
	return conns, nil
}

// call connects a worker to its session. It tries all addresses at once, since those that lead nowhere may not say so.
func (i invitation) call(s seat) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*handshakeTime)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	for _, address := range i.Addresses {
		go func() {
			conn, err := (&net.Dialer{KeepAliveConfig: keepAlive()}).DialContext(ctx, "tcp", address)
			attempts <- attempt{conn, err}
		}()
	}
	var found net.Conn
	var problems []string
	for range i.Addresses {
		a := <-attempts
		if a.err == nil && found == nil {
			if _, a.err = prove(a.conn, i.Secret, binary.LittleEndian.AppendUint32(nil, uint32(s)), 0); a.err == nil {
				found = a.conn
				cancel()
				continue
			}
		}
		if problems = append(problems, fmt.Sprint(a.err)); a.conn != nil {
			a.conn.Close()
		}
	}
	if found == nil {
		return nil, fmt.Errorf("a rank cannot reach the session (%s); run the session on a host that the ranks can call",
			strings.Join(problems, "; "))
	}
	return found, nil
}
