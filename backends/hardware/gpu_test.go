package hardware

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

const (
	nvidiaReport = `<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
<gpu><product_name>N0</product_name><uuid>GPU-aa11</uuid><product_architecture>Hopper</product_architecture>
  <fb_memory_usage><total>4096 MiB</total><free>1024 MiB</free></fb_memory_usage></gpu>
<gpu><product_name>N1</product_name><uuid>GPU-aa22</uuid><product_architecture>Ampere</product_architecture><mig_devices>
  <mig_device><gpu_instance_id>3</gpu_instance_id><compute_instance_id>0</compute_instance_id>
    <fb_memory_usage><total>1024 MiB</total><free>512 MiB</free></fb_memory_usage></mig_device>
  <mig_device><gpu_instance_id>4</gpu_instance_id><compute_instance_id>0</compute_instance_id>
    <fb_memory_usage><total>2048 MiB</total><free>2048 MiB</free></fb_memory_usage></mig_device>
  </mig_devices><fb_memory_usage><total>8192 MiB</total><free>8000 MiB</free></fb_memory_usage></gpu>
</nvidia_smi_log>`
	amdReport = `WARNING: the device is asleep
{"card10": {"Card Series": "A1", "Device ID": "0x1", "GFX Version": "gfx1100", "Unique ID": "0xabc"},
 "card2": {"Card series": "A0", "GPU ID": "0x738c", "VRAM Total Memory (B)": "2147483648", "VRAM Total Used Memory (B)": "1073741824"},
 "system": {"Driver version": "6"}}`
)

func TestGPUsAreThoseThatAProcessSees(t *testing.T) {
	const (
		n0 = "NVIDIA N0, Hopper sm_90, 1.0 GiB free of 4.0"
		n1 = "NVIDIA N1 (MIG instance), Ampere, 0.5 GiB free of 1.0"
		a0 = "AMD A0, gfx908, 1.0 GiB free of 2.0"
		a1 = "AMD A1, gfx1100"
	)
	for _, c := range []struct {
		tool, env string
		want      []string
	}{
		{"none", "", nil},
		{"nvidia-smi", "", []string{n0, n1}},
		{"nvidia-smi", "CUDA_VISIBLE_DEVICES=", nil},
		{"nvidia-smi", "CUDA_VISIBLE_DEVICES=1,0", []string{n1, n0}},
		{"nvidia-smi", "CUDA_VISIBLE_DEVICES=0,-1,1", []string{n0}},
		{"nvidia-smi", "CUDA_VISIBLE_DEVICES=GPU-aa1", []string{n0}},
		{"nvidia-smi", "CUDA_VISIBLE_DEVICES=GPU-aa", nil},
		{"nvidia-smi", "CUDA_VISIBLE_DEVICES=MIG-GPU-aa22/4/0", []string{"NVIDIA N1 (MIG instance), Ampere, 2.0 GiB free of 2.0"}},
		{"rocm-smi", "", []string{a0, a1}},
		{"rocm-smi", "ROCR_VISIBLE_DEVICES=1,0 HIP_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=1", []string{a1}},
		{"rocm-smi", "CUDA_VISIBLE_DEVICES=0", []string{a0}},
		{"rocm-smi", "ROCR_VISIBLE_DEVICES=GPU-0000000000000ABC", []string{a1}},
	} {
		survey := Survey{
			Run: func(_ context.Context, program string, args ...string) ([]byte, error) {
				switch {
				case program != c.tool:
					return nil, exec.ErrNotFound
				case program == "rocm-smi":
					return []byte(amdReport), nil
				case args[0] == "-q":
					return []byte(nvidiaReport), nil
				}
				return []byte("GPU-aa11, 9.0\nGPU-aa22, [N/A]\n"), nil
			},
			Env: func(name string) (string, bool) {
				_, rest, set := strings.Cut(c.env, name+"=")
				value, _, _ := strings.Cut(rest, " ")
				return value, set
			},
		}
		if gpus, _ := survey.GPUs(t.Context()); fmt.Sprint(gpus) != fmt.Sprint(c.want) {
			t.Errorf("%s with %q: got %v, want %v", c.tool, c.env, gpus, c.want)
		}
	}
}
