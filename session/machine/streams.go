package machine

import (
	"io"
	"os"
	"strings"
	"sync"
)

// streams are a session's standard input, output and error.
type streams struct {
	stdin, stdout, stderr *standardFile
}

// A standardFile stands in for os.Stdin, os.Stdout or os.Stderr wherever a cell puts one in an interface, so that
// reads and writes reach the session directly and in order.
type standardFile struct {
	// File is the *os.File that cells see. It is one end of a pipe, made when a cell first mentions it, and only
	// carries what compiled code writes to the file itself.
	*os.File
	variable *os.File // cells may assign another file to it
	reader   io.Reader
	writer   io.Writer
	lock     *sync.Mutex
}

func newStreams(c Config) *streams {
	if c.Stdin == nil {
		c.Stdin = strings.NewReader("")
	}
	lock := new(sync.Mutex)
	output := func(w io.Writer) *standardFile {
		if w == nil {
			w = io.Discard
		}
		return &standardFile{reader: strings.NewReader(""), writer: w, lock: lock}
	}
	s := &streams{output(nil), output(c.Stdout), output(c.Stderr)}
	s.stdin.reader = c.Stdin
	return s
}

// open returns the variable that cells know as os.Stdin, os.Stdout or os.Stderr.
func (s *streams) open(f *standardFile) **os.File {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.File != nil {
		return &f.variable
	}
	r, w, err := os.Pipe()
	switch {
	case err != nil:
		f.File = new(os.File) // it still tells the stream apart, and its own methods return errors
	case f == s.stdin:
		f.File = r
		w.Close()
	default:
		f.File = w
		go func() {
			defer r.Close()
			_, _ = f.ReadFrom(r) // output has nowhere to report its own failure
		}()
	}
	f.variable = f.File
	return &f.variable
}

func (s *streams) close() {
	s.stdin.lock.Lock()
	defer s.stdin.lock.Unlock()
	for _, f := range []*standardFile{s.stdin, s.stdout, s.stderr} {
		if f.File != nil {
			f.Close()
		}
	}
}

// file is the part of *os.File that standardFile replaces.
type file interface {
	io.ReadWriter
	io.StringWriter
	io.ReaderFrom
	io.WriterTo
}

// redirect returns the stand-in of a standard file, and any other file as it is.
func (s *streams) redirect(f *os.File) file {
	s.stdin.lock.Lock()
	defer s.stdin.lock.Unlock()
	for _, standard := range []*standardFile{s.stdin, s.stdout, s.stderr} {
		if f != nil && f == standard.File {
			return standard
		}
	}
	return f
}

// assigned returns what the variable holds now, which is what fmt.Print and fmt.Scan use.
func (s *streams) assigned(f *standardFile) file {
	f.lock.Lock()
	variable := f.variable
	f.lock.Unlock()
	if variable == nil {
		return f
	}
	return s.redirect(variable)
}

func (f *standardFile) Write(p []byte) (int, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	return f.writer.Write(p)
}

func (f *standardFile) Read(p []byte) (int, error)         { return f.reader.Read(p) }
func (f *standardFile) WriteString(s string) (int, error)  { return f.Write([]byte(s)) }
func (f *standardFile) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, f.reader) }
func (f *standardFile) ReadFrom(r io.Reader) (int64, error) {
	return io.Copy(struct{ io.Writer }{f}, r)
}
