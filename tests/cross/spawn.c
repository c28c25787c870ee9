/* Preloaded into an AArch64 program under qemu-user, this starts its AArch64 children under QEMU
 * too. The worker of `lib:` is one, and binfmt_misc is a setting of the whole machine. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

/* The host's own programs could not load this. QEMU_SET_ENV brings it back for each guest. */
__attribute__((constructor)) static void hide(void) { unsetenv("LD_PRELOAD"); }

static int is_aarch64(const char *path) {
    Elf64_Ehdr header = {0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    size_t read = fread(&header, sizeof header, 1, file);
    fclose(file);
    return read && header.e_ident[EI_MAG0] == ELFMAG0 && header.e_machine == EM_AARCH64;
}

int posix_spawnp(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const words[], char *const environment[]) {
    __typeof__(posix_spawnp) *spawn = dlsym(RTLD_NEXT, "posix_spawnp");
    if (!is_aarch64(path))
        return spawn(pid, path, actions, attributes, words, environment);
    size_t count = 0;
    while (words[count])
        count++;
    char *emulated[count + 2];
    emulated[0] = "qemu-aarch64";
    emulated[1] = (char *)path;
    for (size_t place = 1; place <= count; place++)
        emulated[place + 1] = words[place];
    return spawn(pid, emulated[0], actions, attributes, emulated, environment);
}
