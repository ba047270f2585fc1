package jupyter

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ripple-hpc/ripple/kernel/jupyter/zmtp"
)

const (
	protocolVersion = "5.4"
	delimiter       = "<IDS|MSG>"
	// remembered is the least number of past signatures that a replay is checked against.
	remembered = 1 << 18
)

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// A request is an authentic message from a client.
type request struct {
	kind    string
	route   zmtp.Message // the frames before the delimiter, which a reply repeats
	header  []byte       // as received: it becomes the parent header of all that the request causes
	parent  string       // the ID of the message that this one answers
	content []byte
	socket  *zmtp.Socket
	peer    *zmtp.Peer
}

// A codec signs outgoing messages and checks incoming ones.
type codec struct {
	key     []byte
	digest  func() hash.Hash
	session string
	sent    atomic.Int64

	mu          sync.Mutex
	seen, older map[[16]byte]bool
}

func newCodec(scheme, key string) (*codec, error) {
	c := &codec{key: []byte(key), session: rand.Text(), seen: map[[16]byte]bool{}}
	switch scheme {
	case "hmac-sha256", "":
		c.digest = sha256.New
	case "hmac-sha384":
		c.digest = sha512.New384
	case "hmac-sha512":
		c.digest = sha512.New
	default:
		return nil, fmt.Errorf("unsupported signature scheme %q; use hmac-sha256, -sha384 or -sha512", scheme)
	}
	return c, nil
}

// sign returns the signature of a message's four parts. The protocol turns signing off for an empty key.
func (c *codec) sign(parts zmtp.Message) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(c.digest, c.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// encode returns a signed message and its ID. A nil parent means that no request caused it.
func (c *codec) encode(route zmtp.Message, parent *request, kind string, content any) (zmtp.Message, string) {
	id := c.session + "_" + strconv.FormatInt(c.sent.Add(1), 10)
	date := time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	parts := zmtp.Message{
		marshal(header{id, kind, c.session, "ripple", date, protocolVersion}), []byte("{}"), []byte("{}"), marshal(content),
	}
	if parent != nil {
		parts[1] = parent.header
	}
	return slices.Concat(route, zmtp.Message{[]byte(delimiter), c.sign(parts)}, parts), id
}

// marshal encodes the kernel's own message types, which cannot fail.
func marshal(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

func (c *codec) decode(m zmtp.Message) (*request, error) {
	at := slices.IndexFunc(m, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(m) < at+6 {
		return nil, errors.New("frames are missing")
	}
	signature, parts := m[at+1], m[at+2:at+6]
	if len(c.key) > 0 {
		if !hmac.Equal(signature, c.sign(parts)) {
			return nil, errors.New("the signature is wrong")
		}
		if c.replayed([16]byte(signature)) {
			return nil, errors.New("it was received before")
		}
	}
	for _, part := range parts {
		if !json.Valid(part) || bytes.TrimSpace(part)[0] != '{' {
			return nil, errors.New("a part is not a JSON object")
		}
	}
	var own, parent header
	if err := errors.Join(json.Unmarshal(parts[0], &own), json.Unmarshal(parts[1], &parent)); err != nil {
		return nil, err
	}
	if own.ID == "" || own.Type == "" {
		return nil, errors.New("the header lacks msg_id or msg_type")
	}
	return &request{kind: own.Type, route: m[:at], header: parts[0], parent: parent.ID, content: parts[3]}, nil
}

func (c *codec) replayed(signature [16]byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen[signature] || c.older[signature] {
		return true
	}
	if len(c.seen) == remembered {
		c.older, c.seen = c.seen, map[[16]byte]bool{}
	}
	c.seen[signature] = true
	return false
}
