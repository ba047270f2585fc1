package hardware

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The makers of GPUs.
const (
	NVIDIA = "NVIDIA"
	AMD    = "AMD"
)

// GPU is what a vendor's tool says of a device. What it leaves out is empty.
type GPU struct {
	Vendor, Name string
	Family       string // such as Ampere
	Arch         string // as a compiler spells it: sm_80, gfx90a
	UUID         string
	Total, Free  int   // bytes
	instances    []GPU // of an NVIDIA GPU that is divided
	instance     string
}

// HasDriver reports whether the system has a vendor's device file. It is cheap, and says nothing of whether a GPU works.
func (l Limits) HasDriver(vendor string) bool {
	files := map[string][]string{NVIDIA: {"dev/nvidiactl", "dev/dxg"}, AMD: {"dev/kfd"}}[vendor]
	return slices.ContainsFunc(files, func(name string) bool {
		_, err := fs.Stat(l.Root, name)
		return err == nil
	})
}

// Survey finds GPUs through the vendors' tools, so it loads none of their libraries.
type Survey struct {
	// Run returns a program's output. The error for one that is not installed is exec.ErrNotFound.
	Run func(ctx context.Context, program string, args ...string) ([]byte, error)
	Env func(name string) (string, bool)
}

// ThisSurvey returns the survey of this machine and process.
func ThisSurvey() Survey { return Survey{runTool, os.LookupEnv} }

func runTool(ctx context.Context, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if first, _, _ := strings.Cut(strings.TrimSpace(string(output)+string(exit.Stderr)), "\n"); first != "" {
			err = errors.New(first)
		}
	}
	return output, err
}

// GPUs returns the GPUs that this process may use, and a note for each tool that is there and shows none.
func (s Survey) GPUs(ctx context.Context) (gpus []GPU, notes []string) {
	for _, vendor := range []struct {
		tool    string
		list    func(context.Context) ([]GPU, error)
		filters [][]string // each is applied in turn, from the first of its variables that is set
	}{
		{"nvidia-smi", s.nvidia, [][]string{{"CUDA_VISIBLE_DEVICES"}}},
		{"rocm-smi", s.amd, [][]string{{"ROCR_VISIBLE_DEVICES"}, {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}}},
	} {
		found, err := vendor.list(ctx)
		switch {
		case errors.Is(err, exec.ErrNotFound):
		case err != nil:
			notes = append(notes, fmt.Sprintf("%s is installed, and finds no GPU: %v", vendor.tool, err))
		case len(found) == 0:
			notes = append(notes, vendor.tool+" is installed, and finds no GPU")
		}
		for _, variables := range vendor.filters {
			for _, variable := range variables {
				if list, set := s.Env(variable); set {
					before := len(found)
					if found = visible(found, list); len(found) < before {
						notes = append(notes, fmt.Sprintf("%s=%q hides %d of the %d that %s lists", variable, list, before-len(found), before, vendor.tool))
					}
					break
				}
			}
		}
		for _, gpu := range found {
			if len(gpu.instances) > 0 { // a process gets one instance, and never the whole
				gpu = gpu.instances[0]
			}
			gpus = append(gpus, gpu)
		}
	}
	return gpus, notes
}

// visible applies a list of indices and starts of UUIDs. It ends at the first that names no GPU, or one already named.
func visible(all []GPU, list string) (kept []GPU) {
	var taken []int
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		if strings.HasPrefix(word, "MIG-") {
			return append(kept, instanceNamed(all, word)...)
		}
		var matches []int
		for i, gpu := range all {
			if word == strconv.Itoa(i) || strings.HasPrefix(word, "GPU-") && strings.HasPrefix(strings.ToLower(gpu.UUID), strings.ToLower(word)) {
				matches = append(matches, i)
			}
		}
		if len(matches) != 1 || slices.Contains(taken, matches[0]) {
			break
		}
		taken, kept = append(taken, matches[0]), append(kept, all[matches[0]])
	}
	return kept
}

// instanceNamed finds MIG-GPU-UUID/GI/CI. The report has no UUIDs of instances, so for one of those its size is not known.
func instanceNamed(all []GPU, word string) []GPU {
	parent, instance, _ := strings.Cut(strings.TrimPrefix(word, "MIG-"), "/")
	for _, gpu := range all {
		for _, part := range gpu.instances {
			if instance == "" {
				part.Total, part.Free = 0, 0
				return []GPU{part}
			}
			if strings.HasPrefix(gpu.UUID, parent) && part.instance == instance {
				return []GPU{part}
			}
		}
	}
	return nil
}

type nvidiaMemory struct {
	Total string `xml:"fb_memory_usage>total"`
	Free  string `xml:"fb_memory_usage>free"`
}

func (m nvidiaMemory) bytes() (total, free int) {
	// Memory that a GPU shares with the CPU is given as N/A, and stays 0.
	total, _ = strconv.Atoi(strings.TrimSuffix(m.Total, " MiB"))
	free, _ = strconv.Atoi(strings.TrimSuffix(m.Free, " MiB"))
	return total << 20, free << 20
}

func (s Survey) nvidia(ctx context.Context) ([]GPU, error) {
	output, err := s.Run(ctx, "nvidia-smi", "-q", "-x")
	if err != nil {
		return nil, err
	}
	var report struct {
		GPUs []struct {
			nvidiaMemory
			Name      string `xml:"product_name"`
			Family    string `xml:"product_architecture"`
			UUID      string `xml:"uuid"`
			Instances []struct {
				nvidiaMemory
				GPU     string `xml:"gpu_instance_id"`
				Compute string `xml:"compute_instance_id"`
			} `xml:"mig_devices>mig_device"`
		} `xml:"gpu"`
	}
	if err := xml.Unmarshal(output, &report); err != nil {
		return nil, fmt.Errorf("its report cannot be read: %w", err)
	}
	// The report does not have the compute capability, and old drivers do not give it at all.
	capabilities, _ := s.Run(ctx, "nvidia-smi", "--query-gpu=uuid,compute_cap", "--format=csv,noheader")
	var gpus []GPU
	for _, g := range report.GPUs {
		gpu := GPU{Vendor: NVIDIA, Name: g.Name, Family: g.Family, UUID: g.UUID}
		gpu.Total, gpu.Free = g.bytes()
		if m := regexp.MustCompile(regexp.QuoteMeta(g.UUID) + `, (\d+)\.(\d)`).FindSubmatch(capabilities); m != nil {
			gpu.Arch = fmt.Sprintf("sm_%s%s", m[1], m[2])
		}
		whole := gpu
		for _, i := range g.Instances {
			part := whole
			part.Name, part.instance = g.Name+" (MIG instance)", i.GPU+"/"+i.Compute
			part.Total, part.Free = i.bytes()
			gpu.instances = append(gpu.instances, part)
		}
		gpus = append(gpus, gpu)
	}
	return gpus, nil
}

func (s Survey) amd(ctx context.Context) ([]GPU, error) {
	output, err := s.Run(ctx, "rocm-smi", "--showid", "--showproductname", "--showuniqueid", "--showmeminfo", "vram", "--json")
	start := slices.Index(output, '{') // warnings may come first
	if start < 0 {
		return nil, err
	}
	var report map[string]map[string]any
	if err := json.NewDecoder(strings.NewReader(string(output[start:]))).Decode(&report); err != nil {
		return nil, fmt.Errorf("its report cannot be read: %w", err)
	}
	byNumber := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	var gpus []GPU
	for _, card := range slices.SortedFunc(maps.Keys(report), byNumber) {
		if strings.HasPrefix(card, "card") {
			gpus = append(gpus, amdCard(report[card]))
		}
	}
	return gpus, nil
}

func amdCard(entries map[string]any) GPU {
	// Versions of the tool differ in letter case.
	card := map[string]string{}
	for key, value := range entries {
		if text := fmt.Sprint(value); text != "N/A" {
			card[strings.ToLower(key)] = text
		}
	}
	id := cmp.Or(card["device id"], card["gpu id"])
	gpu := GPU{Vendor: AMD, Name: cmp.Or(card["card series"], card["device name"], "device "+id)}
	// Before ROCm 6.1 the tool gives no architecture, and some later ones print a digit above 9 in decimal.
	gpu.Arch = cmp.Or(map[string]string{
		"0x66a1": "gfx906", "0x738c": "gfx908", "0x7408": "gfx90a", "0x740c": "gfx90a", "0x740f": "gfx90a",
		"0x74a0": "gfx942", "0x74a1": "gfx942",
	}[id], card["gfx version"])
	if serial, err := strconv.ParseUint(card["unique id"], 0, 64); err == nil {
		gpu.UUID = fmt.Sprintf("GPU-%016x", serial)
	}
	gpu.Total, _ = strconv.Atoi(card["vram total memory (b)"]) // what is not given stays 0
	used, _ := strconv.Atoi(card["vram total used memory (b)"])
	gpu.Free = gpu.Total - used
	return gpu
}

func (g GPU) String() string {
	text := g.Name
	if !strings.Contains(text, g.Vendor) {
		text = g.Vendor + " " + text
	}
	text += ", " + cmp.Or(strings.TrimSpace(g.Family+" "+g.Arch), "of unknown architecture")
	if g.Total > 0 {
		text += fmt.Sprintf(", %.1f GiB free of %.1f", float64(g.Free)/(1<<30), float64(g.Total)/(1<<30))
	}
	return text
}
