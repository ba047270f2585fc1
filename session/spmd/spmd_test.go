package spmd_test

import (
	_ "embed" // for calls
	"flag"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

//go:embed testdata/calls.rpl
var calls string

var large = flag.Bool("large", false, "also send messages above 2³¹ bytes, which takes 8 GB")

func TestEveryCall(t *testing.T) {
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		open(t, mpi, 2).converse(calls, `^01$`, "%ranks 5", `^$`, calls, `^01234$`)
	})
}

func TestOneRankNeedsNoMPI(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	open(t, "", 1).converse(
		calls, `^0$`,
		">x := 0\nmpi.Recv(&x, 0, 0)", `^f:3:5: deadlock`,
		"%ranks 2", `apt install openmpi-bin libopenmpi-dev`,
		">mpi.Size()", `^1\n$`,
		"mpi.Rank()", `start this cell with a line that says %%spmd`,
	)
}

func TestLargeMessages(t *testing.T) {
	if !*large {
		t.Skip("needs -large")
	}
	testtool.EachMPI(t, func(t *testing.T, mpi string) {
		open(t, mpi, 2).converse(`>const n = 1<<31 + 1<<20
			var data []byte
			if mpi.Rank() == 0 {
				data = make([]byte, n)
				data[0], data[1<<30], data[1<<31], data[n-1] = 1, 2, 3, 4
			}
			data = mpi.Bcast(data, 0)
			fmt.Println(len(data) == n, data[0], data[1<<30], data[1<<31], data[n-1])`, `^(true 1 2 3 4\n){2}$`)
	})
}

func TestVariablesOutputAndFields(t *testing.T) {
	onThreeRanks(t,
		">x := mpi.Rank()\ntime.Sleep(time.Duration(2-x) * 30 * time.Millisecond)\nfmt.Print(x)\nprintln()\nfmt.Print(x)", `^0\n01\n12\n2$`,
		">x * x", `^rank 0: 0\nrank 1: 1\nrank 2: 4\n$`,
		// The session's data is copied when it has changed, and never over the ranks' own.
		"x, list := 9, []int{1}\nconst third, big, letter = 1.0 / 3, 1 << 70, 'a'\nfunc helper() {}", `^$`,
		">list[0] += x\nfmt.Print(list, 3*third == 1, big>>69, string(letter))", `^\[1\] true 2a\[2\] true 2a\[3\] true 2a$`,
		">fmt.Print(list)", `^\[1\]\[2\]\[3\]$`,
		"list = nil", `^$`,
		">fmt.Print(list)", `^(\[\]){3}$`,
		">helper()", `^f:2:1: undefined: helper.*declare it in a %%spmd cell\n    helper\(\)\n    \^$`,
		">NewGrid(Shape(3))", `belong in ordinary cells`,
		">!ls", `^f:2:1: the ranks run only Go`,

		">if x == 0 { mpi.Send(5, 2, 0) }", `wait for a later cell: 1, for rank 2\n$`,
		">if x == 2 { mpi.Recv(&x, 0, 0); fmt.Print(x); x = 2 }", `^5$`,

		"g := NewGrid(Shape(7, 2), Spacing(1))\nf := g.Field(`f`).Set(g.X())\nfmt.Print(Shift(f, 1, 0).Sum(), f.At(3, 1))", `^42 3$`,
		">b := f.Local()\nfmt.Println(b.Lo, b.Hi, b.Data)", `^\[0 0\] \[2 2\] \[0 0 1 1\]\n\[2 0\] \[4 2\] \[2 2 3 3\]\n\[4 0\] \[7 2\] `,
		// The ranks that set nothing must still fetch their halos again.
		">if x == 1 { b.SetAt(b.At(3, 1)+100, 3, 1); f.SetLocal(b); fmt.Print(f.Local().Data) }", `^\[2 2 3 103\]$`,
		"fmt.Print(Shift(f, -1, 0).Sum(), f.At(3, 1))", `^130 103$`,
		">b.At(6, 0)", `on rank 0: the index \[6 0\] is outside`,
		"f.Dirichlet(1, XMin); tiny := NewGrid(Shape(1)).Field(`tiny`).Set(4)", `^$`,
		">clear(b.Data); f.SetLocal(b); fmt.Print(tiny.Local().Data); tiny.SetLocal(tiny.Local())", `^\[4\]\[\]\[\]$`,
		"fmt.Print(f.Sum(), tiny.Sum())", `^2 4$`,

		"u := g.TimeField(`u`, TimeOrder(2))", `^$`,
		">b.Data[0] = 1; u.SetLocal(b)", `^$`,
		"fmt.Print(u.Sum(), u.Prev().Sum()); now := u.Now(); _ = now.Set(2)", `^3 3$`,
		">u.SetLocal(b)", `erase the velocity`,
		">now.SetLocal(b)", `^$`,
		"fmt.Print(u.Sum())", `^3$`,
	)
}

func TestFaultsLeaveFieldsAndLaterCellsSound(t *testing.T) {
	// Each fault leaves messages behind that this cell would take for its own.
	const (
		fresh = ">mpi.SendRecv(r, (r+1)%3, 0, &got, mpi.AnySource, mpi.AnyTag)\n" +
			"fmt.Print(got, mpi.AllReduce(r, mpi.Sum), f.Local().Data[0], ` `)"
		sound  = `^2 3 1 0 3 1 1 3 1 $`
		litter = ">b := f.Local(); clear(b.Data); f.SetLocal(b); mpi.Irecv(&got, r, 4); pending = mpi.Irecv(&got, mpi.AnySource, 3)\n" +
			"mpi.Isend(make([]int, 1<<17), (r+1)%3, 0); mpi.Send(99, (r+1)%3, 0)\n"
	)
	onThreeRanks(t,
		"f := NewGrid(Shape(30, 30), Periodic()).Field(`f`).Set(1)", `^$`,
		">r, got := mpi.Rank(), 0\nvar pending *mpi.Request", `^$`,

		litter+"fmt.Print(r)\nif r == 1 { panic(`oh`) }\nmpi.AllReduce(7, mpi.Sum)", `1.*f:5:13: on rank 1: panic: oh\nrank 0 .*rank 2 `,
		fresh, sound,
		">pending.Wait()", `dropped when a cell failed`,

		litter+"if r > 0 { mpi.SendRecv(0, 0, 5, &got, 3-r, 5) }\nmpi.Recv(&got, 1, 5); mpi.Recv(&got, 2, 5); fmt.Println(`interrupt me`)\nfor {}",
		`interrupted\nrank 0 stopped at f:\d.*\nrank 1 waited in SendRecv from rank 2 with tag 5, at f:4:16\nrank 2 waited in SendRecv from rank 1`,
		fresh, sound,

		litter+"if r == 0 { mpi.Barrier() }\nif r == 1 { mpi.Recv(&got, 2, 6) }",
		`deadlock.*\nrank 0 waited in Barrier, for rank 2, at f:4:17\nrank 1 waited in Recv from rank 2 with tag 6, at f:5:17\nrank 2 had finished`,
		fresh, sound,

		">if r == 0 { mpi.Bcast(8, 0) }", `rank 1 did not join Bcast with root 0, which rank 0 called`,
		">if r == 0 { mpi.AllReduce(1, mpi.Sum) } else { mpi.AllReduce(1, mpi.Max) }", `called AllReduce by Sum, and rank 1 called AllReduce by Max`,
		">mpi.AllReduce(make([]int, r), mpi.Sum)", `0 elements on this rank and 1 on another`,
		">mpi.SendRecv(1.5, r, 0, &got, r, 0)", `expects int, and float64 was sent`,
		">mpi.SendRecv([]int{1, 2}, r, 0, []int{0}, r, 0)", `got 2 elements, and has room for 1`,
		">mpi.Send(1, r-1, 0)", `on rank 0: Send names rank -1`,
		">mpi.Recv(got, 0, 0)", `pass a pointer`,
		">mpi.Send(fmt.Sprint, 0, 0)", `cannot send`,
		">if r == 2 { os.Exit(3) }\nmpi.Barrier()", `on rank 2: `,
		// A nil dereference in compiled code is a signal, which MPI must have left to Go.
		">var none *strings.Builder\nnone.Len()", `nil pointer`,
		fresh, sound,
		"fmt.Print(Laplace(f).Norm(), f.Sum())", `^0 900$`,

		">fmt.Print(`said`); mpi.Barrier(); time.Sleep(100 * time.Millisecond)\nif r == 1 { syscall.Kill(os.Getpid(), 9) }\nmpi.Barrier()",
		`rank 1 ended.*(9|Killed).*fields are lost`,
		">f.Local()", `were lost`,
		"_ = f.Set(1)", `^$`,
		">r, got := mpi.Rank(), 0", `^$`,
		fresh, sound,
	)
}
