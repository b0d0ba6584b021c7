// For LD_PRELOAD. While the file $SLOW_DISK.pwrite64 or $SLOW_DISK.fdatasync exists, that call waits.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *after_waiting(const char *call) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", getenv("SLOW_DISK"), call);
    while (access(path, F_OK) == 0) usleep(2000);
    return dlsym(RTLD_NEXT, call);
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    return ((typeof(pwrite64) *)after_waiting("pwrite64"))(file, bytes, count, offset);
}

int fdatasync(int file) {
    return ((typeof(fdatasync) *)after_waiting("fdatasync"))(file);
}
