package jit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
)

// Cache holds shared objects, and small notes about how fast they ran.
type Cache struct {
	root     string
	cpu      string
	limit    int64 // bytes
	loaded   map[string]*Library
	Compiles int
	Hits     int

	background *background // nil until Prepare needs it
}

// NewCache returns the cache under root, or under the user's cache folder if
// root is empty. Entries made for another cpu are never used.
func NewCache(root, cpu string) *Cache {
	if root == "" {
		if user, err := os.UserCacheDir(); err == nil {
			root = filepath.Join(user, "ripple")
		}
	}
	return &Cache{root: root, cpu: cpu, limit: MaxBytes, loaded: map[string]*Library{}}
}

// Key names the entry for some text on this CPU.
func (c *Cache) Key(parts ...string) string {
	hash := sha256.New()
	for _, part := range append([]string{c.cpu}, parts...) {
		fmt.Fprint(hash, len(part), ":", part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Library is a loaded shared object. It stays loaded: the OpenMP runtimes do not survive unloading.
type Library struct {
	Key    string
	handle uintptr
}

// Function returns the address of an exported function.
func (l *Library) Function(name string) (uintptr, error) { return purego.Dlsym(l.handle, name) }

// keyFor names the shared object that a toolchain makes of some source.
func (c *Cache) keyFor(t *Toolchain, source string) string {
	if translate := t.Recipe().Translate; translate != nil {
		source = translate(source)
	}
	return c.Key(append(t.arguments(), t.stamp, source)...)
}

// Load returns the library for some source, and compiles it only if no process has. Name is for messages.
func (c *Cache) Load(ctx context.Context, t *Toolchain, name, source string) (*Library, error) {
	key := c.keyFor(t, source)
	if library := c.loaded[key]; library != nil {
		return library, nil
	}
	err := c.somewhere(ctx, func(dir string) error {
		base := filepath.Join(dir, key)
		if _, ok := readSealed(base + ".so"); ok {
			c.Hits++
		} else if err := c.build(ctx, t, name, source, base); err != nil {
			return err
		}
		handle, err := purego.Dlopen(base+".so", purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err != nil {
			if _, gone := os.Stat(base + ".so"); gone != nil {
				return gone
			}
			return &loadError{fmt.Errorf("the code for %s does not load; %s: %w", name, t.Recipe().Remedy, err)}
		}
		c.loaded[key] = &Library{key, handle}
		return nil
	})
	return c.loaded[key], err
}

// Loaded returns the number of libraries that Load has put in this process.
func (c *Cache) Loaded() int { return len(c.loaded) }

func (c *Cache) build(ctx context.Context, t *Toolchain, name, source, base string) error {
	defer trim(base, c.limit)
	// The source stays, for whoever wants to repeat the command, and serves as the lock.
	file, err := os.OpenFile(base+t.Recipe().Suffix, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	locked, err := lock(ctx, file)
	if err != nil {
		return err
	}
	if _, ok := readSealed(base + ".so"); ok && locked {
		c.Hits++
		return nil
	}
	if _, err := file.WriteString(source); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(source))); err != nil {
		return err
	}
	return writeSealed(base+".so", func(path string) error {
		c.Compiles++
		_, err := t.Compile(ctx, name, file.Name(), path)
		// Another process may have made the file anew, and the compiler read only part of it.
		if !stillThere(file) {
			return &os.PathError{Op: "compile", Path: file.Name(), Err: os.ErrNotExist}
		}
		if err != nil && ctx.Err() == nil {
			return cmp.Or(checkRoom(filepath.Dir(path)), err)
		}
		return err
	})
}

// lock waits for whoever is building the same entry. Where files cannot be
// locked each process builds its own, which is slower but still safe.
func lock(ctx context.Context, file *os.File) (bool, error) {
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err == nil, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// seal ties contents to their name, so that neither damage nor a swapped file goes unseen.
func seal(path string, contents []byte) []byte {
	sum := sha256.Sum256(append([]byte(filepath.Base(path)), contents...))
	return sum[:]
}

// writeSealed has write make a file, appends its seal, and moves it into place in one step.
func writeSealed(path string, write func(path string) error) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, filepath.Base(path))
	if err := write(draft); err != nil {
		return err
	}
	contents, err := os.ReadFile(draft)
	if err != nil {
		return err
	}
	if err := os.WriteFile(draft, append(contents, seal(path, contents)...), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func readSealed(path string) ([]byte, bool) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // for trim, which would otherwise only remove it sooner
	contents := data[:len(data)-sha256.Size]
	return contents, bytes.Equal(data[len(contents):], seal(path, contents))
}

// Image returns code that is no shared object, and compiles it unless a process has. If it cannot be kept, it is still returned.
func (c *Cache) Image(key string, compile func() ([]byte, error)) ([]byte, error) {
	if image := c.Recall(key); image != nil {
		c.Hits++
		return image, nil
	}
	c.Compiles++
	image, err := compile()
	if err == nil {
		c.Remember(key, image)
	}
	return image, err
}

// Recall returns what Remember kept under a key, or nil.
func (c *Cache) Recall(key string) []byte {
	if dir, err := c.Dir(); err == nil {
		if note, ok := readSealed(filepath.Join(dir, key+".note")); ok {
			return note
		}
	}
	return nil
}

// Remember keeps a note if it can. One that is lost is only made again.
func (c *Cache) Remember(key string, note []byte) {
	if dir, err := c.Dir(); err == nil {
		_ = writeSealed(filepath.Join(dir, key+".note"), func(path string) error { return os.WriteFile(path, note, 0o600) })
		trim(filepath.Join(dir, key), c.limit)
	}
}
