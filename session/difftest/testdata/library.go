// Users' types, handed to compiled packages.
package main

import (
	"bufio"
	"bytes"
	"container/heap"
	"container/list"
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/big"
	"math/rand/v2"
	"os"
	"reflect"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"time"
)

type event struct {
	at   float64
	name string
}

type queue []event

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].at < q[j].at }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(event)) }
func (q *queue) Pop() (x any)      { x, *q = (*q)[len(*q)-1], (*q)[:len(*q)-1]; return }

type Level int

func (l Level) MarshalText() ([]byte, error)  { return []byte(strings.Repeat("*", int(l))), nil }
func (l *Level) UnmarshalText(b []byte) error { *l = Level(len(b)); return nil }

type Meta struct {
	Owner string `json:"owner,omitempty"`
}

type Run struct {
	Meta
	Steps  int `json:"steps"`
	Levels map[Level][]Level
	Next   *Run `json:",omitempty"`
	seed   int
}

func (r Run) Scaled(k int) int { return k * r.Steps }

type shout struct{ io.Writer }

func (s shout) Write(p []byte) (int, error) { return s.Writer.Write(bytes.ToUpper(p)) }

type countdown int

func (c *countdown) Read(p []byte) (int, error) {
	if *c--; *c < 0 {
		return 0, io.EOF
	}
	return copy(p, fmt.Sprintln(int(*c))), nil
}

type diverged struct {
	step  int
	cause error
}

func (d *diverged) Error() string { return fmt.Sprint("diverged at ", d.step) }
func (d *diverged) Unwrap() error { return d.cause }
func (d *diverged) Timeout() bool { return true }

type metres float64

func (m metres) Format(f fmt.State, verb rune) {
	fmt.Fprintf(f, fmt.FormatString(f, verb)+" m", float64(m))
}

type ramp struct{}

func (ramp) ColorModel() color.Model { return color.GrayModel }
func (ramp) Bounds() image.Rectangle { return image.Rect(0, 0, 4, 2) }
func (ramp) At(x, y int) color.Color { return color.Gray{Y: uint8(10*x + y)} }

type steady uint64

func (s *steady) Uint64() uint64 { *s += 1 << 60; return uint64(*s) }

type tally struct {
	sync.Mutex
	strings.Builder
	latest atomic.Pointer[event]
}

type stamp time.Time

type key struct{}

type pair[K comparable, V any] struct {
	Key   K
	value V
}

type tree struct {
	children map[string]tree
	visit    func(tree) tree
}

type state func(int) state

func main() {
	q := &queue{{3, "c"}, {1, "a"}}
	heap.Init(q)
	heap.Push(q, event{2, "b"})
	fmt.Println(heap.Pop(q), *q)
	sort.Sort(sort.Reverse(q))
	fmt.Printf("%+v %#v %T\n", q, *q, q)

	run := Run{Meta{"me"}, 3, map[Level][]Level{2: {1}}, &Run{Steps: 4}, 7}
	text, err := json.Marshal(run)
	var back Run
	fmt.Println(string(text), err, json.Unmarshal(text, &back), back.Levels, back.Next.Steps, back.seed)
	var buffer bytes.Buffer
	var meta Meta
	fmt.Println(gob.NewEncoder(&buffer).Encode(run.Meta), gob.NewDecoder(&buffer).Decode(&meta), meta)
	fmt.Println(binary.Write(&buffer, binary.BigEndian, struct{ A, _, B uint8 }{A: 1, B: 2}), buffer.Bytes(), binary.LittleEndian)
	template.Must(template.New("").Parse("{{.Owner}} {{.Scaled 5}} {{.Next.Scaled 2}}\n")).Execute(shout{os.Stdout}, run)

	for lines := bufio.NewScanner(new(countdown(3))); lines.Scan(); {
		fmt.Print(lines.Text())
	}
	err = errors.Join(io.EOF, fmt.Errorf("solve: %w", &diverged{4, context.Canceled}))
	var timeout interface{ Timeout() bool }
	d, found := errors.AsType[*diverged](err)
	fmt.Println(d.step, found, errors.As(err, &timeout), timeout, errors.Is(err, context.Canceled))

	fmt.Printf("%6.2f %v %v\n", metres(1.5), []metres{1}, struct{ Public, private metres }{2, 3})
	buffer.Reset()
	png.Encode(&buffer, ramp{})
	picture, err := png.Decode(&buffer)
	fmt.Println(picture.At(3, 1), err, rand.New(new(steady)).IntN(100))

	var t tally
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			var lock sync.Locker = &t
			lock.Lock()
			defer t.Unlock()
			fmt.Fprint(&t, "x")
			t.latest.CompareAndSwap(nil, &event{name: "first"})
		})
	}
	all.Wait()
	fmt.Println(&t, t.latest.Load().name, time.Time(stamp(time.Unix(86400, 0))).UTC())

	items := list.New()
	items.PushBack(context.WithValue(context.Background(), key{}, event{5, "e"}).Value(key{}))
	fmt.Println(items.Front().Value.(event).at, new(big.Int).Lsh(big.NewInt(1), 70))
	for word := range strings.FieldsSeq("a b") {
		fmt.Printf("%T %v;", pair[string, []Level]{}, pair[string, any]{word, Level(1)})
	}

	var wrapped reflect.Type = struct{ reflect.Type }{reflect.TypeOf(run)}
	fmt.Println(wrapped.Kind())

	var next state
	next = func(int) state { return next }
	fmt.Printf("%T %T %v\n", next(1)(2), tree{}.visit, tree{children: map[string]tree{"a": {}}})
	for field := range reflect.TypeFor[Run]().Fields() {
		fmt.Println(field.Name, field.Type, field.Tag, field.Anonymous, field.IsExported(), field.Offset)
	}
	fmt.Println(reflect.ValueOf(run).MethodByName("Scaled").Call([]reflect.Value{reflect.ValueOf(2)})[0], reflect.DeepEqual(run, back))
}
