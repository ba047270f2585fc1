package native

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// mostOutput is how much is kept of what one call prints.
const mostOutput = 1 << 20

// Capture calls f and, if it is enabled, returns what the whole process wrote to its standard output meanwhile.
func Capture(enabled bool, f func()) (string, error) {
	if !enabled {
		f()
		return "", nil
	}
	file, err := os.CreateTemp("", "ripple-output")
	if err != nil {
		return "", err
	}
	defer file.Close()
	// With no name it leaves nothing behind, even if f crashes.
	if err := os.Remove(file.Name()); err != nil {
		return "", err
	}
	saved, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(saved)
	if err := unix.Dup2(int(file.Fd()), unix.Stdout); err != nil {
		return "", err
	}
	f()
	restored := unix.Dup2(saved, unix.Stdout)
	var text strings.Builder
	n, err := io.Copy(&text, io.NewSectionReader(file, 0, mostOutput))
	if n == mostOutput {
		text.WriteString("\n[the kernel printed more, which is left out]\n")
	}
	return text.String(), errors.Join(restored, err)
}
