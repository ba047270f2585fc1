// The few MPI calls that Ripple makes, behind signatures that are the same for every implementation.
// Each returns MPI's error code. A request is kept in 64 bits of the caller's, and a channel is a communicator.
#include <mpi.h>
#include <sched.h>
#include <stdint.h>
#include <time.h>
#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#define TRY(call) do { int code = (call); if (code != MPI_SUCCESS) return code; } while (0)

_Static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a request must fit its slot");
_Static_assert(MPI_MAX_ERROR_STRING <= 4096, "an error must fit its buffer");

enum { CHANNELS = 2 };
static MPI_Comm channels[CHANNELS];

// place gets the rank and size in the world and on this node, and the lowest rank on this node.
int rp_init(int64_t *place) {
    int provided, rank, size, local_rank, local_size, first;
    MPI_Comm node;
    TRY(MPI_Init_thread(0, 0, MPI_THREAD_SERIALIZED, &provided));
    TRY(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    if (provided < MPI_THREAD_SERIALIZED) return MPI_ERR_UNSUPPORTED_OPERATION;
    channels[0] = MPI_COMM_WORLD;
    TRY(MPI_Comm_dup(MPI_COMM_WORLD, &channels[1]));
    TRY(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    TRY(MPI_Comm_size(MPI_COMM_WORLD, &size));
    TRY(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node));
    TRY(MPI_Comm_rank(node, &local_rank));
    TRY(MPI_Comm_size(node, &local_size));
    TRY(MPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, node));
    place[0] = rank, place[1] = size, place[2] = local_rank, place[3] = local_size, place[4] = first;
    return MPI_Comm_free(&node);
}

int rp_finalize(void) { return MPI_Finalize(); }

int rp_explain(int64_t code, char *text) {
    int length;
    return MPI_Error_string(code, text, &length);
}

// reached is set for CUDA's memory and for HIP's, where the library says so at run time.
int rp_reaches(int *reached) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    reached[0] = MPIX_Query_cuda_support();
#elif defined(MPIX_GPU_SUPPORT_CUDA)
    TRY(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &reached[0]));
#endif
#if defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
    reached[1] = MPIX_Query_rocm_support();
#elif defined(MPIX_GPU_SUPPORT_HIP)
    TRY(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &reached[1]));
#endif
    return MPI_SUCCESS;
}

int rp_broadcast(void *data, int64_t bytes) { return MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD); }

int rp_send(int64_t channel, int64_t peer, int64_t tag, void *data, int64_t bytes, uint64_t *request) {
    return MPI_Isend(data, bytes, MPI_BYTE, peer, tag, channels[channel], (MPI_Request *)request);
}

int rp_receive(int64_t channel, int64_t peer, int64_t tag, void *data, int64_t bytes, uint64_t *request) {
    return MPI_Irecv(data, bytes, MPI_BYTE, peer, tag, channels[channel], (MPI_Request *)request);
}

// found gets the sender and the length of a message that has come, or -1.
int rp_probe(int64_t channel, int64_t tag, int64_t *found) {
    int flag, bytes;
    MPI_Status status;
    found[0] = -1;
    TRY(MPI_Iprobe(MPI_ANY_SOURCE, tag, channels[channel], &flag, &status));
    if (!flag) return MPI_SUCCESS;
    TRY(MPI_Get_count(&status, MPI_BYTE, &bytes));
    found[0] = status.MPI_SOURCE, found[1] = bytes;
    return MPI_SUCCESS;
}

// done counts the leading requests that are complete.
int rp_test(uint64_t *requests, int64_t count, int64_t *done) {
    for (int flag; *done < count; ++*done) {
        TRY(MPI_Test((MPI_Request *)&requests[*done], &flag, MPI_STATUS_IGNORE));
        if (!flag) break;
    }
    return MPI_SUCCESS;
}

// rp_idle gives the core away: to whoever is ready, and after patience nanoseconds of waiting to anyone at all.
int rp_idle(int64_t waited, int64_t patience) {
    if (waited < patience) sched_yield();
    else nanosleep(&(struct timespec){0, 20000}, 0);
    return MPI_SUCCESS;
}

// MPI_Wait spins, which costs a whole time slice for each message when ranks share a core.
int rp_wait(uint64_t *requests, int64_t count, int64_t patience) {
    double start = MPI_Wtime();
    for (int64_t done = 0;; rp_idle((MPI_Wtime() - start) * 1e9, patience)) {
        TRY(rp_test(requests, count, &done));
        if (done == count) return MPI_SUCCESS;
    }
}

int rp_max(int64_t *values, int64_t count, int64_t patience) {
    uint64_t request;
    TRY(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, channels[0], (MPI_Request *)&request));
    return rp_wait(&request, 1, patience);
}
