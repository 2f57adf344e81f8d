// Devices, streams and events. All work is done when it is queued.
#include <hsa/hsa_ext_amd.h>

#include <ctime>

#include "fake_hip.h"

struct ihipStream_t { int gpu; };
struct ihipEvent_t { int gpu; unsigned long long ns; };

void note(const char* event) {
    if (FILE* log = getenv("FAKE_HIP_LOG") ? fopen(getenv("FAKE_HIP_LOG"), "a") : nullptr) {
        fprintf(log, "%s\n", event);
        fclose(log);
    }
}

unsigned long long now_ns() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static int streams[GPUS];

static bool exists(int gpu) { return gpu >= 0 && gpu < GPUS; }

const char* hipGetErrorName(hipError_t error) {
    switch (error) {
#define NAMED(name) case name: return #name
        NAMED(hipErrorInvalidValue);
        NAMED(hipErrorOutOfMemory);
        NAMED(hipErrorIllegalAddress);
        NAMED(hipErrorPeerAccessAlreadyEnabled);
        default: return "hipErrorUnknown";
    }
}
const char* hipGetErrorString(hipError_t) { return "from the fake runtime"; }
hipError_t hipGetLastError() { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { *version = HIP_VERSION; return hipSuccess; }
hipError_t hipDriverGetVersion(int* version) { *version = HIP_VERSION; return hipSuccess; }
hipError_t hipGetDeviceCount(int* count) { *count = GPUS; return hipSuccess; }
hipError_t hipGetDevice(int* gpu) { *gpu = current_gpu; return hipSuccess; }
hipError_t hipSetDevice(int gpu) { NEED(exists(gpu)); current_gpu = gpu; return hipSuccess; }
hipError_t hipDeviceSynchronize() { return hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int gpu) {
    *properties = {};
    strcpy(properties->name, "Fake GPU");
    strcpy(properties->gcnArchName, "gfx942:sramecc+:xnack-");
    properties->major = 9;
    properties->minor = 4;
    properties->warpSize = 64;
    properties->multiProcessorCount = 2;
    properties->totalGlobalMem = 1ull << 30;
    properties->l2CacheSize = 4096;
    properties->isLargeBar = 1;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int gpu) {
    switch (attribute) {
        case hipDeviceAttributeWallClockRate: *value = is_set("FAKE_HIP_CLOCK", "none") ? 0 : CLOCK_KHZ; break;
        case hipDeviceAttributeComputeCapabilityMajor: *value = 9; break;
        case hipDeviceAttributeComputeCapabilityMinor: *value = 4; break;
        default: return hipErrorInvalidValue;
    }
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char* id, int size, int gpu) {
    NEED(exists(gpu));
    snprintf(id, size, "0000:C%d:00.0", gpu);
    return hipSuccess;
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t gpu) {
    MAY_FAIL;
    memcpy(uuid->bytes, "0123456789abcde", 15);
    uuid->bytes[15] = '0' + gpu;
    return hipSuccess;
}

// Two pairs on XGMI, with PCIe between them.
hipError_t hipExtGetLinkTypeAndHopCount(int gpu, int other, uint32_t* link, uint32_t* hops) {
    MAY_FAIL;
    NEED(gpu != other);
    *link = gpu / 2 == other / 2 ? HSA_AMD_LINK_INFO_TYPE_XGMI : HSA_AMD_LINK_INFO_TYPE_PCIE;
    *hops = gpu / 2 == other / 2 ? 1 : 2;
    return hipSuccess;
}

hipError_t hipDeviceCanAccessPeer(int* can, int gpu, int other) {
    NEED(exists(gpu) && exists(other));
    *can = gpu != other && !is_set("FAKE_HIP_PEERS", "none");
    return hipSuccess;
}

hipError_t hipDeviceEnablePeerAccess(int other, unsigned flags) {
    MAY_FAIL;
    NEED(flags == 0 && other != current_gpu);
    if (is_set("FAKE_HIP_PEERS", "enabled")) peer_access[current_gpu][other] = true;
    if (peer_access[current_gpu][other]) return hipErrorPeerAccessAlreadyEnabled;
    peer_access[current_gpu][other] = !is_set("FAKE_HIP_PEERS", "ignored");
    return hipSuccess;
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int) {
    NEED(flags == hipStreamNonBlocking);
    // A real stream would share a hardware queue. The null stream has one too.
    const char* queues = getenv("GPU_MAX_HW_QUEUES");
    NEED(++streams[current_gpu] < atoi(queues ? queues : "4") || !is_set("FAKE_HIP_QUEUES", "unshared"));
    *stream = new ihipStream_t{current_gpu};
    return hipSuccess;
}
hipError_t hipStreamDestroy(hipStream_t stream) { streams[stream->gpu]--; delete stream; return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }
int hipGetStreamDeviceId(hipStream_t stream) { return stream ? stream->gpu : current_gpu; }
hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
    *status = hipStreamCaptureStatusNone;
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { *event = new ihipEvent_t{current_gpu}; return hipSuccess; }
hipError_t hipEventDestroy(hipEvent_t event) { delete event; return hipSuccess; }
hipError_t hipEventQuery(hipEvent_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t event) {
    if (finish_collectives(event->gpu)) event->ns = now_ns();
    return hipSuccess;
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    NEED(event->gpu == hipGetStreamDeviceId(stream));
    event->ns = now_ns();
    return hipSuccess;
}
hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
    NEED(start->gpu == stop->gpu && start->ns && stop->ns);
    *ms = (long long)(stop->ns - start->ns) / 1e6;
    return hipSuccess;
}
