package jupyter

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strconv"
)

// A Connection is the content of the file with which Jupyter starts a kernel.
type Connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Shell     int    `json:"shell_port"`
	Control   int    `json:"control_port"`
	Stdin     int    `json:"stdin_port"`
	IOPub     int    `json:"iopub_port"`
	Heartbeat int    `json:"hb_port"`
	Scheme    string `json:"signature_scheme"`
	// Key is a pointer so that a file without one is refused. An empty key asks for no signing.
	Key *string `json:"key"`
}

// ReadConnection reads a connection file.
func ReadConnection(path string) (Connection, error) {
	c := Connection{Transport: "tcp"}
	text, err := os.ReadFile(path)
	if err != nil {
		return c, fmt.Errorf("cannot read the connection file: %w", err)
	}
	if err := json.Unmarshal(text, &c); err != nil {
		return c, fmt.Errorf("%s is not a Jupyter connection file: %w", path, err)
	}
	if c.IP == "" || c.Key == nil || min(c.Shell, c.Control, c.Stdin, c.IOPub, c.Heartbeat) <= 0 {
		return c, fmt.Errorf("%s is not a Jupyter connection file: it must give ip, key and all five ports", path)
	}
	return c, nil
}

func (c Connection) listen(port int) (net.Listener, error) {
	switch c.Transport {
	case "tcp":
		host := c.IP
		if host == "*" {
			host = ""
		}
		return net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	case "ipc":
		path := c.IP + "-" + strconv.Itoa(port)
		// A kernel that was killed leaves its socket files to the one that replaces it.
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSocket {
			_ = os.Remove(path)
		}
		return net.Listen("unix", path)
	}
	return nil, fmt.Errorf("unsupported transport %q; use tcp or ipc", c.Transport)
}
