/* Runs a compiled kernel for actcli, in a process that may crash without taking actcli with it.
 *
 * The arguments are three file descriptors and a capacity. The first descriptor is memory that holds
 * that many inputs, and then as many outputs. Each request is a count of inputs. The reply is the place
 * of the first output that the kernel did not write, or the count.
 *
 * The user's compiler builds this with the user's flags, so it must be clean C89 and clean C++. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNWRITTEN 0x7fe5a3c1u /* a NaN that no arithmetic makes */
#define MOST_SECONDS 60u

void actcli_kernel(int n, const float *x, float *y);

int main(int argc, char **argv) {
    int32_t n, i;
    size_t capacity;
    void *memory;
    uint32_t *outputs;

    if (argc != 5) return 1;
    capacity = (size_t)atol(argv[4]);
    memory = mmap(0, 2 * capacity * sizeof(float), PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[1]), 0);
    if (memory == MAP_FAILED) return 1;
    outputs = (uint32_t *)memory + capacity;

    while (read(atoi(argv[2]), &n, sizeof n) == (ssize_t)sizeof n) {
        uint32_t unwritten = 0;
        for (i = 0; i < n; i += 64) {
            int j; /* a fixed count, which compilers vectorise at -O2 */
            for (j = 0; j < 64; j++) outputs[i + j] = UNWRITTEN;
        }
        alarm(MOST_SECONDS);
        actcli_kernel(n, (const float *)memory, (float *)memory + capacity);
        alarm(0);
        for (i = 0; i < n && !unwritten; i += 64) {
            int j;
            for (j = 0; j < 64; j++) unwritten |= outputs[i + j] == UNWRITTEN;
        }
        if (unwritten) for (i -= 64; outputs[i] != UNWRITTEN; i++) {}
        if (write(atoi(argv[3]), &i, sizeof i) != (ssize_t)sizeof i) return 1;
    }
    _exit(0);
}
