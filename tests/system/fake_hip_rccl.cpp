// RCCL and graphs. Ranks pass their data as files in FAKE_RCCL_FOLDER, whichever processes they are in.
// A call sends at once, and receives when an event of its stream is awaited.
#include <unistd.h>

#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "fake_hip.h"

using std::string, std::to_string;
using Steps = std::vector<std::function<void()>>;
struct Comm { string id; int size, rank, gpu; std::map<int, int> sent, received; };
struct Id { char text[128]; };
struct ihipGraph { Steps steps; };
enum { DONE, SYSTEM_ERROR = 2, INVALID = 4, FLOAT = 7, SUM = 0, EVERYONE = -1 };

static std::map<hipStream_t, ihipGraph*> capturing;
static Steps awaited[GPUS];
static thread_local Steps joining;
static thread_local int groups;
static int comms;

static string path(const Comm* comm, int from, int to, int number) {
    return comm->id + "." + to_string(from) + "." + to_string(to) + "." + to_string(number);
}

static void put(Comm* comm, int to, const float* data, size_t count) {
    const string name = path(comm, comm->rank, to, comm->sent[to]++);
    std::ofstream(name + "~").write((const char*)data, 4 * count);
    rename((name + "~").c_str(), name.c_str());
}

static std::vector<float> take(Comm* comm, int from, size_t count) {
    const string name = path(comm, from, comm->rank, comm->received[from]++);
    while (access(name.c_str(), F_OK) || (count && is_set("FAKE_RCCL", "hangs"))) usleep(100);
    std::vector<float> data(count);
    std::ifstream(name).read((char*)data.data(), 4 * count);
    unlink(name.c_str());
    if (count && comm->gpu == 2 && is_set("FAKE_RCCL", "corrupts")) data[count / 2] = 0.5;
    return data;
}

static int queue(Comm* comm, hipStream_t stream, int type, std::function<void()> step) {
    // The real one may deadlock where a thread serves several GPUs outside a group.
    if (type != FLOAT || hipGetStreamDeviceId(stream) != comm->gpu || (comms > 1 && !groups)) return INVALID;
    if (capturing.count(stream)) capturing[stream]->steps.push_back(step);
    else step();
    return DONE;
}

// Rank `to` gets `count` floats from `send + to * step` of `source`, which it adds up or lays side by side.
static int collective(const float* send, float* receive, size_t count, int type, Comm* comm, hipStream_t stream,
                      size_t step, int source, int target, bool gathers) {
    const bool receives = target == EVERYONE || target == comm->rank;
    if (!reaches(comm->gpu, send, 4 * (count + step * (comm->size - 1)))) return INVALID;
    if (!reaches(comm->gpu, receive, 4 * count * (gathers ? comm->size : 1))) return INVALID;
    return queue(comm, stream, type, [=] {
        for (int to = 0; to < comm->size; to++)
            if ((source == EVERYONE || source == comm->rank) && (target == EVERYONE || target == to))
                put(comm, to, send + to * step, count);
        if (receives) awaited[comm->gpu].push_back([=] {
            for (int from = 0; from < comm->size; from++) {
                if (source != EVERYONE && source != from) continue;
                const auto data = take(comm, from, count);
                if (gathers || !from || source != EVERYONE) memcpy(receive + gathers * from * count, data.data(), 4 * count);
                else for (size_t at = 0; at < count; at++) receive[at] += data[at];
            }
        });
    });
}

bool finish_collectives(int gpu) {
    const Steps steps = std::move(awaited[gpu]);
    for (auto& step : steps) step();
    return !steps.empty();
}

extern "C" {
const char* ncclGetErrorString(int) { return "from the fake RCCL"; }
int ncclGetVersion(int* version) { return *version = 22606, DONE; }
int ncclCommGetAsyncError(Comm*, int* error) { return *error = DONE; }
int ncclCommDestroy(Comm* comm) { return delete comm, comms--, DONE; }
int ncclGroupStart() { return groups++, DONE; }

int ncclGroupEnd() {
    if (--groups) return DONE;
    for (auto& step : joining) step();
    return joining.clear(), DONE;
}

int ncclGetUniqueId(Id* id) {
    return snprintf(id->text, sizeof id->text, "%d-%llu", getpid(), now_ns()), DONE;
}

int ncclCommInitRankConfig(Comm** made, int size, Id id, int rank, void*) {
    if (is_set("FAKE_RCCL", "refuses") || !groups) return SYSTEM_ERROR;
    if (is_set("NCCL_P2P_DISABLE", "1")) note("no-P2P");
    Comm* comm = *made = new Comm{string(getenv("FAKE_RCCL_FOLDER")) + "/" + id.text, size, rank, current_gpu};
    for (int peer = 0; peer < size; peer++) {
        put(comm, peer, nullptr, 0);
        joining.push_back([=] { take(comm, peer, 0); });
    }
    return comms++, DONE;
}

int ncclAllReduce(const float* send, float* receive, size_t count, int type, int op, Comm* comm, hipStream_t stream) {
    return op != SUM ? INVALID : collective(send, receive, count, type, comm, stream, 0, EVERYONE, EVERYONE, false);
}
int ncclReduce(const float* send, float* receive, size_t count, int type, int op, int root, Comm* comm, hipStream_t stream) {
    return op != SUM ? INVALID : collective(send, receive, count, type, comm, stream, 0, EVERYONE, root, false);
}
int ncclReduceScatter(const float* send, float* receive, size_t count, int type, int op, Comm* comm, hipStream_t stream) {
    return op != SUM ? INVALID : collective(send, receive, count, type, comm, stream, count, EVERYONE, EVERYONE, false);
}
int ncclAllGather(const float* send, float* receive, size_t count, int type, Comm* comm, hipStream_t stream) {
    return collective(send, receive, count, type, comm, stream, 0, EVERYONE, EVERYONE, true);
}
int ncclBroadcast(const float* send, float* receive, size_t count, int type, int root, Comm* comm, hipStream_t stream) {
    return collective(send, receive, count, type, comm, stream, 0, root, EVERYONE, false);
}
int ncclSend(const float* send, size_t count, int type, int peer, Comm* comm, hipStream_t stream) {
    return queue(comm, stream, type, [=] { put(comm, peer, send, count); });
}
int ncclRecv(float* receive, size_t count, int type, int peer, Comm* comm, hipStream_t stream) {
    return queue(comm, stream, type, [=] {
        awaited[comm->gpu].push_back([=] { memcpy(receive, take(comm, peer, count).data(), 4 * count); });
    });
}
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
    NEED(capturing.emplace(stream, new ihipGraph).second);
    return hipSuccess;
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
    *graph = capturing.extract(stream).mapped();
    return hipSuccess;
}
hipError_t hipGraphInstantiate(hipGraphExec_t* ready, hipGraph_t graph, hipGraphNode_t*, char*, size_t) {
    *ready = (hipGraphExec_t) new ihipGraph(*graph);
    return hipSuccess;
}
hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream) {
    NEED(hipGetStreamDeviceId(stream) == current_gpu);
    note("graph");
    for (auto& step : ((ihipGraph*)ready)->steps) step();
    return hipSuccess;
}
hipError_t hipGraphDestroy(hipGraph_t graph) { delete graph; return hipSuccess; }
hipError_t hipGraphExecDestroy(hipGraphExec_t ready) { delete (ihipGraph*)ready; return hipSuccess; }
