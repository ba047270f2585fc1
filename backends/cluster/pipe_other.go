//go:build !linux

package cluster

import "os"

func enlarge(...*os.File) {}
