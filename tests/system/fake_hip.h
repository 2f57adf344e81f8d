// A libamdhip64 with four GPUs in host memory. It is compiled against AMD's headers, so that its signatures,
// structs, enums and flags are theirs.
//
// FAKE_HIP_FAIL names a call that fails, and FAKE_HIP_LOG a file that gets a line for each allocation and copy.
// The other FAKE_HIP_ variables each bring in one fault.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int GPUS = 4;
constexpr int CLOCK_KHZ = 100000;
constexpr size_t CAPACITY = 1 << 30;
constexpr int ANY_GPU = -1, NO_GPU = -2;
inline thread_local int current_gpu;
inline bool peer_access[GPUS][GPUS];

inline bool is_set(const char* variable, const char* value) {
    return getenv(variable) && !strcmp(getenv(variable), value);
}

#define NEED(condition) if (!(condition)) return hipErrorInvalidValue
#define MAY_FAIL if (is_set("FAKE_HIP_FAIL", __func__)) return hipErrorInvalidValue

void note(const char* event);
unsigned long long now_ns();
// Returns whether there were any.
bool finish_collectives(int gpu);
// Whether that GPU may touch all of the range.
bool reaches(int gpu, const void* address, size_t size);

// Peer access opens only plain allocations; what is mapped is open to one GPU.
struct Region { size_t size; int fd, gpu; bool plain; };
// The mark comes last and after zeros, so that a handle which was cut short is refused.
struct Token { size_t size; int pid, fd; char zeros[47], mark; };
static_assert(sizeof(Token) == sizeof(hipIpcMemHandle_t));

Region* find(const void* address, size_t size);
int create(size_t size);
int open_token(const Token& token, char mark);
hipError_t place(void** address, Region region, int flags = 0);
