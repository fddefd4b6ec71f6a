#include "sources/bpf/loader.h"

#include <errno.h>

#ifdef SCORCH_WITHOUT_BPF

int scorch_bpf_load(unsigned ring_count, struct scorch_bpf_files* files) {
  return ENOSYS;
}

#else

#include <sampler.skel.h>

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
                                       .rings = take(&loaded->maps.rings.map_fd)};
  }
  sampler__destroy(loaded);
  return code;
}

#endif
