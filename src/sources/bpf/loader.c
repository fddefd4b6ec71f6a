#include "sources/bpf/loader.h"

#include <errno.h>

#ifdef SCORCH_WITHOUT_BPF

int scorch_bpf_load(unsigned ring_count, struct scorch_bpf_files* files) {
  return ENOSYS;
}

int scorch_bpf_load_waits(unsigned ring_count, struct scorch_bpf_wait_files* files) {
  return ENOSYS;
}

#else

#include <sampler.skel.h>
#include <waits.skel.h>

static int take(int* descriptor) {
  const int taken = *descriptor;
  *descriptor = -1;
  return taken;
}

int scorch_bpf_load(unsigned ring_count, struct scorch_bpf_files* files) {
  struct sampler* loaded = sampler__open();
  if (!loaded) return ENOMEM;
  loaded->maps.rings.max_entries = ring_count;
  const int code = sampler__load(loaded) == 0 ? 0 : errno;
  if (code == 0) {
    *files = (struct scorch_bpf_files){.program = take(&loaded->progs.scorch_sample.prog_fd),
                                       .controls = take(&loaded->maps.controls.map_fd),
                                       .rings = take(&loaded->maps.rings.map_fd),
                                       .pythons = take(&loaded->maps.pythons.map_fd)};
  }
  sampler__destroy(loaded);
  return code;
}

int scorch_bpf_load_waits(unsigned ring_count, struct scorch_bpf_wait_files* files) {
  struct waits* loaded = waits__open();
  if (!loaded) return ENOMEM;
  struct bpf_map_desc* outputs[SCORCH_OUTPUT_COUNT] = {&loaded->maps.rings, &loaded->maps.whole_stacks,
                                                       &loaded->maps.kernel_stacks, &loaded->maps.bare_messages};
  for (int output = 0; output < SCORCH_OUTPUT_COUNT; ++output) {
    outputs[output]->max_entries = ring_count;
  }
  const int code = waits__load(loaded) == 0 ? 0 : errno;
  if (code == 0) {
    *files = (struct scorch_bpf_wait_files){.on_switch = take(&loaded->progs.scorch_switch.prog_fd),
                                            .on_waking = take(&loaded->progs.scorch_waking.prog_fd),
                                            .on_resuming = take(&loaded->progs.scorch_resuming.prog_fd),
                                            .controls = take(&loaded->maps.controls.map_fd),
                                            .threads = take(&loaded->maps.threads.map_fd),
                                            .pythons = take(&loaded->maps.pythons.map_fd)};
    for (int output = 0; output < SCORCH_OUTPUT_COUNT; ++output) {
      files->outputs[output] = take(&outputs[output]->map_fd);
    }
  }
  waits__destroy(loaded);
  return code;
}

#endif
