package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// Reserve sets room aside for a file's content, which makes a large one faster to write. If it cannot, writing says why.
func Reserve(f *os.File, bytes int) {
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, int64(bytes))
}
