// The floor of Belljar's design: a seccomp listener on eight calls that reads each one's path or address, lets it
// go on, and keeps nothing. Usage: bare_observer COMMAND...
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCH(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF)
#define SET_FLAGS SECCOMP_IOW(4, __u64)
#define SYNC_WAKE_UP 1

int main(int argc, char **argv) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        WATCH(openat), WATCH(execve), WATCH(connect), WATCH(bind),
        WATCH(unlinkat), WATCH(mkdirat), WATCH(renameat2), WATCH(fchmodat),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    // This process is under the filter too, and makes none of those calls.
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
    if (argc < 2 || listener < 0) return 1;
    ioctl(listener, SET_FLAGS, SYNC_WAKE_UP);
    pid_t child = fork();
    if (child == 0) return execvp(argv[1], argv + 1);

    struct pollfd ready[] = {{listener, POLLIN}, {syscall(SYS_pidfd_open, child, 0), POLLIN}};
    while (poll(ready, 2, -1) > 0 && !ready[1].revents) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) continue;
        char text[256];
        struct iovec here = {text, sizeof text}, there = {(void *)call.data.args[call.data.nr != SYS_execve], sizeof text};
        process_vm_readv(call.pid, &here, 1, &there, 1, 0);
        struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    int status;
    waitpid(child, &status, 0);
    return status != 0;
}
